#include "callgraph/rules/lookup.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgraph/rules/pattern.h"
#include "trace/error.h"

namespace ticktree::callgraph {

std::vector<FunctionId> find_functions(const Profile& profile, const std::string& text) {
  const auto is_named = [&](const Function& function) {
    return function.name == text || "[" + function.name + "]" == text;
  };
  const auto is_the_region = [&](const Function& function) {
    return function.kind == Kind::kRegion && is_named(function);
  };
  // As a pattern, a region's name would take in its whole class.
  const bool names_a_region = std::ranges::any_of(
      profile.rows, [&](const Row& row) { return is_the_region(profile.function(row.function)); });
  for (const Pattern& pattern : {Pattern(text).anchored(), Pattern("*::" + text)}) {
    std::vector<FunctionId> found;
    for (const Row& row : profile.rows) {
      const Function& function = profile.function(row.function);
      const bool is_of_class = names_a_region && function.kind == Kind::kRegion;
      if (is_named(function) || (!is_of_class && pattern.matches(function)))
        found.push_back(row.function);
    }
    if (!found.empty()) return found;
  }
  const Pattern pattern(text);
  for (FunctionId id = 0; id < profile.functions->size(); ++id) {
    if (!pattern.matches(profile.function(id))) continue;
    throw Error(fmt::format("\"{}\" is in the trace, but {}.", text,
                            profile.function(id).is_standard
                                ? "folded into its callers. Add --no-fold"
                                : "the rules or filters leave it out"));
  }
  const std::string advice = suggest(text, *profile.functions);
  throw Error(fmt::format("no function or region matches \"{}\". {}", text,
                          advice.empty()
                              ? "It may have been inlined; `ticktree top` lists what was recorded."
                              : advice));
}

}  // namespace ticktree::callgraph
