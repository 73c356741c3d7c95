// Decides each time from two sources that err in different ways.
//
// A stamp is exact for a long call, but the hooks around a few nanoseconds of work cost more than
// the work, by an amount that varies, and a callee's stamps even absorb its caller's cache misses.
// That error grows with the number of calls. Samples outside the hooks have no such error, but are
// few: theirs is about the square root of their number. Each function gets the blend with the least
// error, and no node gets more than passed on the clock while it was on top.
#pragma once

#include <span>
#include <vector>

#include "callgraph/model/function.h"

namespace ticktree::callgraph {

// What is known of the time that passed while one node's frame was on top. That includes the muted
// functions and the libraries beneath it, which have no frames. All in nanoseconds.
struct Evidence {
  FunctionId function = 0;  // FunctionTable::kRoot for the time outside every frame.
  bool has_muted_callees = false;
  double measured = 0;  // By the stamps, with the profiler's time.
  double stamped = 0;   // The same, less the calibrated cost of the hooks and the runtime's pauses.
  double hooks = 0;     // That cost.
  double stretches = 0;  // Between two stamps: how many make up `measured`.
  double blocked = 0;    // These two with --waits.
  double preempted = 0;
  double sampled = 0;      // In the program,
  double in_profiler = 0;  // and in the hooks, stubs and wrappers.
};

// Over all of a process's threads.
struct SamplingTotals {
  double cpu_ns = 0;
  double preempted_ns = 0;
  double sample_ns = 0;  // What one sample stands for. 0 to take times from stamps alone.
  bool has_waits = false;
  bool is_running_time = false;  // The variances are wanted of that, and not of all time.
};

struct Estimate {
  double time = 0;
  double blocked = 0;
  double preempted = 0;
  double variance = 0;  // As in Costs.
  double doubt = 0;
};

// In the same order.
std::vector<Estimate> join(std::span<const Evidence> nodes, const SamplingTotals& totals);

// How far off a time from stamps alone may be, given the hooks' cost that was taken out of it.
double doubt_of_stamps(double hooks_ns);

// Splits `amount` in proportion to the weights, giving none more than its cap. What the weighted
// have no room for goes to the others, and what none has room for is left over.
std::vector<double> share_out(double amount, std::span<const double> weights,
                              std::span<const double> caps);

}  // namespace ticktree::callgraph
