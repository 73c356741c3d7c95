// Steps down a profile's tree as rules and folding would have it, adding nodes as it goes.
#pragma once

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

// Where a call's own time goes: its node, or that of the function which it is folded into.
struct TreePosition {
  NodeId node = 0;
  RuleState state = 0;
  CodeId code;  // The call's own, even if it is folded.
};

class TreeWalker {
 public:
  TreeWalker(const LoadedProcess& process, CallTree& tree) : process_(process), tree_(tree) {}

  TreePosition root() const {
    return {process_.is_collected(0) ? 0 : tree_.child(0, FunctionTable::kUncollected), 0};
  }

  TreePosition enter(TreePosition above, const LoadedProcess::SiteView& view) const {
    const RuleState state = view.state_below(above.state);
    const auto shown = process_.shown_as(view, above.code, state, tree_.nodes[above.node].function);
    return {shown ? tree_.child(above.node, *shown) : above.node, state, view.code()};
  }

  // Through the muted callers between a frame of `above_site` and a call of `site`, and not into
  // that call. `visit(position)` is told of each.
  template <typename Visit>
  TreePosition approach(TreePosition above, std::uint32_t above_site, std::uint32_t site,
                        Visit visit) const {
    if (!process_.journal.sites[site].is_indirect) return above;
    for (const std::uint32_t caller : process_.callers_between(above_site, site))
      visit(above = enter(above, process_.view(caller)));
    return above;
  }

 private:
  const LoadedProcess& process_;
  CallTree& tree_;
};

}  // namespace ticktree::callgraph
