// Finds the hot, tiny functions whose hooks cause most of a run's slowdown, and ways to leave them
// out of the next build or run.
#pragma once

#include <string>
#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::callgraph {

struct Advice {
  // A hidden call still reaches the hook, which then does about a third of its work.
  static constexpr double kHidingSaves = 0.65;

  std::vector<const Row*> rows;  // The functions to leave out, most calls first.
  double hook_ns = 0;            // What one call's hooks cost.
  double measured_ns = 0;        // The whole run, with the hooks' cost.
  double overhead_ns = 0;        // All hooks.
  double saved_ns = 0;           // The hooks of `rows`.

  double hooks_ns(const Row& row) const;
  // The slowdown to expect once this share of `saved_ns` is gone.
  double slowdown(double share_saved) const;
};

Advice advise(const Profile& profile);

// Patterns for `hide` rules that match the advised functions and no function worth keeping.
std::vector<std::string> patterns_to_hide(const Profile& profile, const Advice& advice);

// The exclusion flags for gcc's -finstrument-functions. Empty if none is safe.
std::string gcc_exclusions(const Profile& profile, const Advice& advice);

}  // namespace ticktree::callgraph
