#include "callgraph/model/function.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "symbolizer/names/names.h"

namespace ticktree::callgraph {
namespace {

using symbolizer::is_system_path;

bool is_standard_header(std::string_view file) {
  return file.find("/include/c++/") != std::string_view::npos;
}

}  // namespace

std::string_view kind_name(Kind kind) {
  constexpr std::array<std::string_view, 8> kNames = {"function",    "region",    "value", "marker",
                                                      "uncollected", "synthetic", "root",  "wait"};
  return kNames.at(static_cast<std::size_t>(kind));
}

FunctionTable::FunctionTable() {
  intern({.kind = Kind::kRoot, .name = "(all threads)"});
  intern({.kind = Kind::kUncollected, .name = "(not collected)"});
}

FunctionId FunctionTable::intern(Function function) {
  if (function.signature.empty()) function.signature = function.name;
  // The place tells apart statics, and lambdas, that share a name. Without one, the address must.
  const bool is_anonymous = function.is_local && function.file.empty();
  const std::string key = fmt::format("{}{}\n{}\n{}\n{}:{}", function.is_inlined ? "inlined " : "",
                                      static_cast<int>(function.kind), function.signature,
                                      function.module, function.is_local ? function.file : "",
                                      is_anonymous        ? function.address
                                      : function.is_local ? function.line
                                                          : 0);
  const auto [entry, is_new] = ids_.try_emplace(key, static_cast<FunctionId>(functions_.size()));
  if (!is_new) return entry->second;
  if (function.kind == Kind::kFunction) {
    // A user's specialization of std::hash is the user's own code.
    function.is_standard = is_standard_header(function.file) ||
                           (symbolizer::is_standard_library(function.name) &&
                            (!function.line || is_system_path(function.file) ||
                             function.file.find("/include/") != std::string::npos));
    function.is_system = function.is_standard || is_system_path(function.file) ||
                         is_system_path(function.module_path);
  }
  functions_.push_back(std::move(function));
  return entry->second;
}

}  // namespace ticktree::callgraph
