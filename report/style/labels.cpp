#include "report/style/labels.h"

#include <fmt/format.h>

#include <algorithm>

#include "symbolizer/names/names.h"
#include "symbolizer/names/paths.h"

namespace ticktree::report {

using callgraph::Function;
using callgraph::FunctionId;
using callgraph::Kind;

Labels::Labels(const callgraph::FunctionTable& functions, std::vector<FunctionId> shown,
               std::size_t width) {
  std::ranges::sort(shown);
  shown.erase(std::unique(shown.begin(), shown.end()), shown.end());
  // Only C++ names can be shortened without harm.
  std::erase_if(shown, [&](FunctionId id) {
    const Function& function = functions[id];
    if (function.kind == Kind::kFunction) return false;
    labels_[id] = function.kind == Kind::kRegion ? "[" + function.name + "]" : function.name;
    return true;
  });
  std::vector<symbolizer::Name> names;
  names.reserve(shown.size());
  for (const FunctionId id : shown) names.push_back({functions[id].name, functions[id].signature});
  const std::vector<std::string> labels = symbolizer::shorten(names, width);
  for (std::size_t i = 0; i < shown.size(); ++i) labels_[shown[i]] = labels[i];
}

std::string place_of(const Function& function) {
  if (function.file.empty()) return function.module;
  const std::string name = symbolizer::file_name(function.file);
  return function.line ? fmt::format("{}:{}", name, function.line) : name;
}

std::string process_label(const callgraph::ProcessInfo& process) {
  if (process.rank) return fmt::format("rank {} on {}", *process.rank, process.host);
  return fmt::format("{} {}", process.program, process.pid);
}

std::string thread_label(const callgraph::ThreadInfo& thread, const callgraph::ProcessInfo& process,
                         bool names_process) {
  return fmt::format(
      "{} (thread {}{}{})", thread.name, thread.thread_id,
      thread.earlier_threads ? fmt::format(" and {} before it", thread.earlier_threads) : "",
      names_process ? " of " + process_label(process) : "");
}

}  // namespace ticktree::report
