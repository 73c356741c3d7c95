// The call paths of allocations, as text.
#include <fmt/format.h>

#include <algorithm>

#include "callgraph/heap/paths.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/text/memory.h"
#include "symbolizer/names/paths.h"

namespace ticktree::report {
namespace {

using callgraph::HeapPath;

struct PathLine {
  const HeapPath* frame;
  std::uint64_t times = 1;
};

std::string place_text(const callgraph::HeapProfile& heap, const HeapPath& frame) {
  const std::string& file = heap.files[frame.file];
  if (!frame.line || file.empty()) return place_of(heap.functions[frame.function]);
  return fmt::format("{}:{}", symbolizer::file_name(file), frame.line);
}

}  // namespace

std::vector<std::string> path_lines(const callgraph::HeapProfile& heap, callgraph::PathId path,
                                    bool shows_system, const ViewOptions& options,
                                    std::size_t width) {
  const bool shows_all = shows_system || !users_frame(heap, path);
  std::vector<PathLine> lines;
  for (; path; path = heap.paths[path].caller) {
    const HeapPath& frame = heap.paths[path];
    const callgraph::Function& function = heap.functions[frame.function];
    if (!shows_all && !is_users(function) && function.kind != callgraph::Kind::kSynthetic) continue;
    if (!lines.empty() && lines.back().frame->function == frame.function &&
        lines.back().frame->line == frame.line) {
      ++lines.back().times;
    } else {
      lines.push_back({&frame});
    }
  }
  const std::size_t left_out =
      options.depth && lines.size() > options.depth + 1 ? lines.size() - options.depth : 0;
  lines.resize(lines.size() - left_out);

  std::vector<callgraph::FunctionId> shown;
  shown.reserve(lines.size());
  for (const PathLine& line : lines) shown.push_back(line.frame->function);
  const Labels labels(heap.functions, shown, std::max<std::size_t>(width, 56) - 28);
  std::vector<std::string> texts;
  for (const PathLine& line : lines) {
    const std::string place = place_text(heap, *line.frame);
    texts.push_back(labels[line.frame->function] + (place.empty() ? "" : "  " + place) +
                    (line.times > 1 ? fmt::format("  ({} deep)", with_commas(line.times)) : ""));
  }
  if (left_out) texts.push_back("... and " + counted(left_out, "more caller"));
  if (texts.empty()) texts.emplace_back("(unknown)");
  return texts;
}

}  // namespace ticktree::report
