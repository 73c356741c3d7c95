#include "callgraph/rules/lookup.h"

#include <fmt/format.h>

#include "callgraph/rules/pattern.h"
#include "trace/error.h"

namespace ticktree::callgraph {

std::vector<FunctionId> find_functions(const Profile& profile, const std::string& text) {
  for (const std::string& attempt : {text, "*::" + text}) {
    const Pattern pattern(attempt);
    std::vector<FunctionId> found;
    for (const Row& row : profile.rows) {
      const Function& function = profile.function(row.function);
      if (pattern.matches(function) || function.name == text || "[" + function.name + "]" == text)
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
