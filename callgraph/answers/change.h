// What became of one function between two builds.
#pragma once

#include "callgraph/model/function.h"

namespace ticktree::callgraph {

// Medians over one side's runs.
struct Measures {
  bool is_present = false;
  double calls = 0;
  double self_ns = 0;
  double steady_ns = 0;
  double allocations = 0;
};

struct Change {
  enum class Verdict { kSlower, kFaster, kNew, kGone, kUnsure };

  Function function;
  Measures before;
  Measures after;
  Verdict verdict = Verdict::kUnsure;
  bool is_confident = false;
  bool is_muted = false;  // In any run.
  // Unless every run has samples, a muted function's time is its callers', and only counts compare.
  bool has_time = true;
  bool is_undercounted = false;
  bool has_muted_callees = false;
  // Its calls and its time went to its callers, or came from them: the compiler's choice of what to
  // inline has changed, and not the program's speed.
  bool has_moved = false;
};

}  // namespace ticktree::callgraph
