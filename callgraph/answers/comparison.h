// What changed between two builds, and how sure that is. Functions are matched by signature.
//
// Most of the difference between two runs is noise: a few calls that were preempted or blocked, and
// a machine that was slower throughout. So a change is judged by *steady* self time, in which no
// call counts for more than its function's p90, and against the drift of the hooks' own cost.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "callgraph/answers/change.h"
#include "callgraph/model/profile.h"

namespace ticktree::callgraph {

struct Comparison {
  std::size_t runs_before = 0;
  std::size_t runs_after = 0;
  double total_before_ns = 0;
  double total_after_ns = 0;
  Change::Verdict verdict = Change::Verdict::kUnsure;  // On the whole program.
  bool has_allocations = false;
  bool is_running_time = false;  // Times leave out waiting and preemption.
  bool is_partial = false;       // A flight recording has wrapped, so nothing is confident.
  std::vector<Change> changes;   // The confident ones first, and the largest first.
};

// Each profile is one run.
Comparison compare(const std::vector<Profile>& before, const std::vector<Profile>& after);

// Sets the `before` cost of each path, and adds the paths that are gone.
void mark_paths_before(const Profile& before, FunctionTable& functions, Profile& after);

// The same for one function in any build.
std::string identity_of(const Function& function);

double median(std::vector<double> values);

}  // namespace ticktree::callgraph
