#include "callgraph/answers/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "callgraph/answers/moved_time.h"
#include "callgraph/model/interval.h"
#include "symbolizer/names/paths.h"

namespace ticktree::callgraph {
namespace {

constexpr double kEnoughCalls = 30;      // For percentiles to mean something.
constexpr double kLeastShare = 0.005;    // Of all steady time; smaller changes are never confident.
constexpr double kClearRatio = 1.6;      // What one pair of runs can show,
constexpr double kClearRatioOfFew = 10;  // and for a function with few calls.
constexpr double kLongestStallNs = 1e8;  // That a scheduler alone might add to such a function.
constexpr double kClearRatioOfRunning = 1.8;  // For sampled running time,
constexpr double kLeastRunningNs = 2e7;       // with this much on top.
constexpr double kLeastRatio = 1.08;          // What any number of runs can show.
constexpr double kQuickest = 0.1;  // The share of calls that noise is taken to have spared.
constexpr double kLeastHooks = 2;  // A busy neighbouring core moves a call by up to this.

// One function in one run.
struct Observation : Measures {
  double quick_ns = 0;          // Its p10, which noise can only raise.
  double callees_quick_ns = 0;  // The part of that which is its callees'.
  double noise_ns = 0;          // How far its interval reaches, if it was sampled.
  double running_ns = 0;        // What samples show to be no stall; 0 without them.
  double hooks_ns = 0;          // What its own and its callees' hooks add to one call's self time.
};

struct Observations {
  Change change;
  std::array<std::vector<Observation>, 2> sides;
  std::set<const Observations*> callers;
};

using ObservationTable = std::map<std::string, Observations>;
using RunObservations = std::unordered_map<FunctionId, Observations*>;  // One run's part of it.

void note_muted(const Profile& profile, bool are_all_sampled, ObservationTable& all) {
  for (const Row& row : profile.rows) {
    if (!row.untimed_calls) continue;
    Change& change = all[identity_of(profile.function(row.function))].change;
    change.is_muted = true;
    change.has_time = are_all_sampled;
    change.is_undercounted |= profile.is_undercounted(row.function);
  }
}

// Without samples, self costs are taken as if every function that any run muted had been muted from
// the start.
std::unordered_map<FunctionId, Costs> comparable_costs(const Profile& profile,
                                                       const RunObservations& observed) {
  const std::vector<Node>& nodes = profile.tree.nodes;
  std::vector<FunctionId> owners(nodes.size());
  std::unordered_map<FunctionId, Costs> costs;
  for (NodeId id = 1; id < nodes.size(); ++id) {
    const auto found = observed.find(nodes[id].function);
    const bool is_muted = found != observed.end() && !found->second->change.has_time;
    owners[id] = is_muted ? owners[nodes[id].parent] : nodes[id].function;
    if (is_muted && observed.contains(owners[id]))
      observed.at(owners[id])->change.has_muted_callees = true;
    costs[owners[id]] += nodes[id].self;
  }
  return costs;
}

double steady_mean(const Durations& durations) {
  if (static_cast<double>(durations.count()) < kEnoughCalls)
    return static_cast<double>(durations.mean());
  const Nanoseconds cap = durations.percentile(0.9);
  double sum = 0;
  for (const Durations::Bucket& bucket : durations.buckets())
    sum += static_cast<double>(std::min(bucket.duration, cap)) * static_cast<double>(bucket.count);
  return sum / static_cast<double>(durations.count());
}

// What a function's outliers added, less what those of its callees explain, comes off its self
// time.
std::unordered_map<FunctionId, double> own_outliers(const Profile& profile) {
  std::unordered_map<FunctionId, double> excess;
  for (const Row& row : profile.rows)
    excess[row.function] =
        std::max(static_cast<double>(row.durations.mean()) - steady_mean(row.durations), 0.0) *
        static_cast<double>(row.durations.count());
  std::unordered_map<FunctionId, double> own = excess;
  for (const Edge& edge : profile.edges) {
    const Row& callee = *profile.row_of(edge.callee);
    if (edge.caller == edge.callee || !callee.total.time) continue;
    // All of a callee's time that is not steady, as far as it came through this caller.
    const bool has_few = kEnoughCalls > static_cast<double>(callee.durations.count());
    const bool is_rare = has_few && profile.row_of(edge.caller)->calls > 10 * edge.calls;
    const double steady =
        is_rare ? 0 : steady_mean(callee.durations) * static_cast<double>(edge.calls);
    own[edge.caller] -= std::max(static_cast<double>(edge.total.time) - steady, 0.0);
  }
  return own;
}

double quick_time(const Row& row) {
  return static_cast<double>(row.durations.percentile(kQuickest));
}

// What a function's direct callees put into one of its calls.
struct Callees {
  double calls = 0;
  double quick_ns = 0;
};

std::unordered_map<FunctionId, Callees> callees_of_a_call(const Profile& profile,
                                                          const RunObservations& observed) {
  std::unordered_map<FunctionId, Callees> callees;
  for (const Edge& edge : profile.edges) {
    const std::uint64_t calls = profile.row_of(edge.caller)->calls;
    if (!calls || observed.at(edge.callee)->change.is_muted) continue;
    const double each = static_cast<double>(edge.calls) / static_cast<double>(calls);
    callees[edge.caller].calls += each;
    // The quickest calls can do without a callee that is rarer, and without recursion.
    if (each > 1 - kQuickest && edge.caller != edge.callee)
      callees[edge.caller].quick_ns += each * quick_time(*profile.row_of(edge.callee));
  }
  return callees;
}

void add_run(const Profile& profile, std::size_t side, std::size_t run,
             const std::array<std::size_t, 2>& runs, bool is_running_time, ObservationTable& all) {
  RunObservations observed;
  for (const Row& row : profile.rows)
    observed[row.function] = &all[identity_of(profile.function(row.function))];
  for (const Edge& edge : profile.edges)
    observed.at(edge.callee)->callers.insert(observed.at(edge.caller));
  const auto outliers = own_outliers(profile);
  auto costs = comparable_costs(profile, observed);
  auto callees = callees_of_a_call(profile, observed);
  for (const Row& row : profile.rows) {
    Observations& samples = *observed.at(row.function);
    samples.change.function = profile.function(row.function);
    for (std::size_t i = 0; i < runs.size(); ++i) samples.sides.at(i).resize(runs.at(i));
    Observation& sample = samples.sides.at(side)[run];
    const Costs& own = costs[row.function];
    const auto self = static_cast<double>(own.time);
    const double measured = is_running_time ? static_cast<double>(own.running()) : self;
    sample.is_present = true;
    sample.calls += static_cast<double>(row.calls);
    sample.self_ns += measured;
    // The few calls that were timed say nothing of a muted function's outliers, but samples do.
    const double unsteady = samples.change.is_muted ? self - static_cast<double>(own.running())
                                                    : outliers.at(row.function);
    sample.steady_ns += std::min(std::clamp(self - unsteady, 0.0, self), measured);
    if (profile.sample_ns > 0) sample.running_ns += static_cast<double>(own.running());
    sample.noise_ns += profile.sample_ns > 0
                           ? static_cast<double>(self_interval(profile, row).high - row.self.time)
                           : sampling_noise_ns(own);
    sample.allocations += static_cast<double>(own.allocations);
    const double quick_ns = quick_time(row);
    if (quick_ns < sample.quick_ns) continue;  // Of namesakes, the slowest counts.
    sample.quick_ns = quick_ns;
    sample.callees_quick_ns = callees[row.function].quick_ns;
    sample.hooks_ns = profile.processes.front().hook_ns * (1 + callees[row.function].calls);
  }
}

std::vector<double> column(const std::vector<Observation>& samples, double Observation::*field) {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const Observation& sample : samples) values.push_back(sample.*field);
  return values;
}

Observation middle(const std::vector<Observation>& samples) {
  Observation result;
  result.is_present = std::ranges::any_of(samples, &Observation::is_present);
  for (double Observation::*field : std::initializer_list<double Observation::*>{
           &Observation::calls, &Observation::self_ns, &Observation::steady_ns,
           &Observation::allocations, &Observation::quick_ns, &Observation::callees_quick_ns,
           &Observation::hooks_ns, &Observation::noise_ns, &Observation::running_ns})
    result.*field = median(column(samples, field));
  return result;
}

// Student's t at a level of one in a thousand, since hundreds of functions are tried.
bool differs_beyond_spread(const std::vector<double>& first, const std::vector<double>& second) {
  constexpr std::array kCritical = {31.6, 12.9, 8.6, 6.9, 6.0, 5.4, 5.0, 4.8, 4.6};
  if (first.size() < 2 || second.size() < 2) return false;
  const auto mean_and_variance = [](const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    const double squares = std::accumulate(
        values.begin(), values.end(), 0.0,
        [mean](double sum, double value) { return sum + (value - mean) * (value - mean); });
    return std::pair(mean, squares / (count - 1) / count);
  };
  const auto [first_mean, first_variance] = mean_and_variance(first);
  const auto [second_mean, second_variance] = mean_and_variance(second);
  return std::abs(first_mean - second_mean) >
         kCritical.at(std::min(first.size() + second.size() - 4, kCritical.size() - 1)) *
             std::sqrt(first_variance + second_variance);
}

// `drift` is how much slower the machine seems to have been for `high`, at least 1.
bool has_clearly_grown(const Observation& low, const Observation& high, double drift,
                       bool is_muted) {
  if (high.steady_ns - high.noise_ns <= low.steady_ns + low.noise_ns) return false;
  if (is_muted)
    return high.steady_ns - high.noise_ns > kClearRatio * drift * (low.steady_ns + low.noise_ns);
  if (std::min(low.calls, high.calls) < kEnoughCalls)
    return high.steady_ns > kClearRatioOfFew * drift * low.steady_ns + kLongestStallNs;
  if (high.calls >= kClearRatio * low.calls) return high.steady_ns > kLeastRatio * low.steady_ns;
  const double each = high.steady_ns / high.calls - low.steady_ns / low.calls;
  const double in_callees = std::max(high.callees_quick_ns - drift * low.callees_quick_ns, 0.0);
  return high.steady_ns > kClearRatio * low.steady_ns && each > kLeastHooks * high.hooks_ns &&
         high.quick_ns - drift * low.quick_ns - in_callees > each / 2 &&
         high.quick_ns > 1.15 * drift * low.quick_ns;
}

// Samples tell work from a stall, so this holds however few or uneven the calls are.
bool has_clearly_run_longer(const Observation& low, const Observation& high, double drift,
                            double whole_ns) {
  return high.running_ns - high.noise_ns >
         kClearRatioOfRunning * drift * (low.self_ns + low.noise_ns) +
             std::max(kLeastRunningNs, kLeastShare * whole_ns);
}

void judge(const Observations& samples, double drift, double whole_ns, Change& change) {
  const Observation before = middle(samples.sides[0]);
  const Observation after = middle(samples.sides[1]);
  change = samples.change;
  change.before = before;
  change.after = after;
  const bool matters = std::abs(after.steady_ns - before.steady_ns) > kLeastShare * whole_ns;
  if (!before.is_present || !after.is_present) {
    change.verdict = after.is_present ? Change::Verdict::kNew : Change::Verdict::kGone;
    const Observation& present = after.is_present ? after : before;
    // Code that only samples see comes and goes by chance.
    change.is_confident =
        matters && (present.calls > 0 || present.steady_ns > 2 * present.noise_ns);
    return;
  }
  const bool is_slower = after.steady_ns > before.steady_ns;
  const Observation& low = is_slower ? before : after;
  const Observation& high = is_slower ? after : before;
  const double against = std::max(is_slower ? drift : 1 / drift, 1.0);
  const std::vector<double> first = column(samples.sides[0], &Observation::steady_ns);
  const std::vector<double> second = column(samples.sides[1], &Observation::steady_ns);
  const bool overlaps = is_slower ? std::ranges::max(first) >= std::ranges::min(second)
                                  : std::ranges::max(second) >= std::ranges::min(first);
  const bool is_repeated = high.steady_ns > kLeastRatio * against * low.steady_ns &&
                           differs_beyond_spread(first, second);
  const bool is_steady =
      matters && (is_repeated || has_clearly_grown(low, high, against, change.is_muted));
  change.is_confident =
      !overlaps && (is_steady || has_clearly_run_longer(low, high, against, whole_ns));
  if (change.is_confident)
    change.verdict = is_slower ? Change::Verdict::kSlower : Change::Verdict::kFaster;
}

// One run a side is believed only as far as the confident changes bear it out.
Change::Verdict judge_program(const Comparison& comparison,
                              const std::array<std::vector<double>, 2>& totals) {
  constexpr double kLeastProgramRatio = 1.02;
  const double growth = comparison.total_after_ns - comparison.total_before_ns;
  const auto [low, high] = std::minmax(comparison.total_before_ns, comparison.total_after_ns);
  double explained = 0;
  for (const Change& change : comparison.changes)
    explained += change.is_confident ? change.after.self_ns - change.before.self_ns : 0;
  if (comparison.is_partial || high <= kLeastProgramRatio * low ||
      (explained / growth < 0.5 && !differs_beyond_spread(totals[0], totals[1])))
    return Change::Verdict::kUnsure;
  return growth > 0 ? Change::Verdict::kSlower : Change::Verdict::kFaster;
}

std::vector<std::vector<std::size_t>> callers_by_index(const ObservationTable& all) {
  std::map<const Observations*, std::size_t> indices;
  for (const auto& [identity, samples] : all) indices.emplace(&samples, indices.size());
  std::vector<std::vector<std::size_t>> callers;
  for (const auto& [identity, samples] : all) {
    callers.emplace_back();
    for (const Observations* caller : samples.callers) callers.back().push_back(indices.at(caller));
  }
  return callers;
}

// By the hooks, whose code is the same in every build and whose cost is sampled through each run.
double machine_drift(const std::vector<Profile>& before, const std::vector<Profile>& after) {
  const auto hook = [](const std::vector<Profile>& runs) {
    std::vector<double> costs;
    costs.reserve(runs.size());
    for (const Profile& run : runs) costs.push_back(run.processes.front().hook_ns);
    return median(costs);
  };
  return hook(before) > 0 && hook(after) > 0 ? std::clamp(hook(after) / hook(before), 0.7, 1.4) : 1;
}

}  // namespace

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

std::string identity_of(const Function& function) {
  // Lines move and folders differ, but a file's name still tells statics apart.
  const std::string file = function.is_local ? symbolizer::file_name(function.file) : "";
  return std::string(kind_name(function.kind)) + "\n" + function.signature + "\n" + file;
}

Comparison compare(const std::vector<Profile>& before, const std::vector<Profile>& after) {
  const auto all_have = [&](bool Profile::*field) {
    return std::ranges::all_of(before, field) && std::ranges::all_of(after, field);
  };
  Comparison result = {before.size(),
                       after.size(),
                       0,
                       0,
                       Change::Verdict::kUnsure,
                       all_have(&Profile::has_allocations),
                       all_have(&Profile::has_waits) || all_have(&Profile::is_running_time)};
  const auto has_times = [](const Profile& run) { return run.sample_ns > 0; };
  const bool are_all_sampled =
      std::ranges::all_of(before, has_times) && std::ranges::all_of(after, has_times);
  ObservationTable all;
  for (const std::vector<Profile>* runs : {&before, &after}) {
    for (const Profile& run : *runs) {
      note_muted(run, are_all_sampled, all);
      result.is_partial |= run.diagnostics.count(trace::Diagnostic::kRecentPastOnly) != 0;
    }
  }
  std::array<std::vector<double>, 2> all_totals;
  for (std::size_t side = 0; side < 2; ++side) {
    const std::vector<Profile>& runs = side ? after : before;
    std::vector<double>& totals = all_totals.at(side);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      add_run(runs[run], side, run, {before.size(), after.size()}, result.is_running_time, all);
      totals.push_back(static_cast<double>(result.is_running_time ? runs[run].total().running()
                                                                  : runs[run].total().time));
    }
    (side ? result.total_after_ns : result.total_before_ns) = median(totals);
  }

  double whole_ns = 0;
  for (const auto& [identity, samples] : all) whole_ns += middle(samples.sides[0]).steady_ns;
  const double drift = machine_drift(before, after);
  for (const auto& [identity, samples] : all) {
    Change& change = result.changes.emplace_back();
    judge(samples, drift, whole_ns, change);
    if (!result.is_partial) continue;
    change.verdict = Change::Verdict::kUnsure;
    change.is_confident = false;
  }
  discount_moved_time(result.changes, callers_by_index(all));
  result.verdict = judge_program(result, all_totals);
  std::ranges::stable_sort(result.changes, {}, [](const Change& change) {
    // A few long calls say far less than many short ones.
    const bool has_few = std::max(change.before.calls, change.after.calls) < kEnoughCalls;
    const double trust = !has_few ? 1 : change.is_confident ? 0.1 : 0.02;
    return std::pair(!change.is_confident,
                     -trust * std::abs(change.after.steady_ns - change.before.steady_ns));
  });
  return result;
}

void mark_paths_before(const Profile& before, FunctionTable& functions, Profile& after) {
  std::unordered_map<std::string, FunctionId> ids;
  for (FunctionId id = 0; id < functions.size(); ++id) ids.emplace(identity_of(functions[id]), id);
  std::vector<NodeId> nodes(before.tree.nodes.size());
  for (NodeId id = 1; id < nodes.size(); ++id) {
    const Node& node = before.tree.nodes[id];
    const Function& function = before.function(node.function);
    const auto known = ids.find(identity_of(function));
    nodes[id] = after.tree.child(nodes[node.parent],
                                 known == ids.end() ? functions.intern(function) : known->second);
    after.tree.nodes[nodes[id]].self.before += node.self.time;
  }
  after.has_before = true;
  after.derive();
}

}  // namespace ticktree::callgraph
