#include "callgraph/answers/moved_time.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ticktree::callgraph {
namespace {

// Inlined code is often quicker, so the callers need not gain all that the function lost.
constexpr double kLeastShareMoved = 0.4;

double growth_of(const Change& change) { return change.after.steady_ns - change.before.steady_ns; }

// 1 if it has clearly more calls, -1 if fewer.
int trend_of_calls(const Change& change) {
  constexpr double kClearCallRatio = 1.25;
  return (change.after.calls > kClearCallRatio * change.before.calls) -
         (change.before.calls > kClearCallRatio * change.after.calls);
}

// The nearest callers whose calls did not go the same way: those may have been inlined too.
std::vector<std::size_t> hosts_of(std::size_t index, const std::vector<Change>& changes,
                                  const std::vector<std::vector<std::size_t>>& callers) {
  std::vector<std::size_t> hosts;
  std::set<std::size_t> seen = {index};
  for (std::vector<std::size_t> pending = {index}; !pending.empty();) {
    const std::size_t callee = pending.back();
    pending.pop_back();
    for (const std::size_t caller : callers[callee]) {
      if (!seen.insert(caller).second) continue;
      (trend_of_calls(changes[caller]) == trend_of_calls(changes[index]) ? pending : hosts)
          .push_back(caller);
    }
  }
  return hosts;
}

void withdraw(Change& change) {
  change.is_confident = false;
  if (change.before.is_present && change.after.is_present)
    change.verdict = Change::Verdict::kUnsure;
}

}  // namespace

void discount_moved_time(std::vector<Change>& changes,
                         const std::vector<std::vector<std::size_t>>& callers) {
  std::vector<double> moved_ns(changes.size());  // How much of each one's growth is explained.
  for (std::size_t i = 0; i < changes.size(); ++i) {
    Change& change = changes[i];
    const double trend = trend_of_calls(change);
    const double own = trend * growth_of(change);
    if (!change.is_confident || own <= 0) continue;
    const std::vector<std::size_t> hosts = hosts_of(i, changes, callers);
    const auto opposite = [&](std::size_t host) {
      return std::max(-trend * growth_of(changes[host]), 0.0);
    };
    double in_hosts = 0;
    for (const std::size_t host : hosts) in_hosts += opposite(host);
    if (in_hosts < kLeastShareMoved * own) continue;
    change.has_moved = true;
    withdraw(change);
    for (const std::size_t host : hosts) moved_ns[host] -= trend * own * opposite(host) / in_hosts;
  }
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (moved_ns[i] != 0 && moved_ns[i] / growth_of(changes[i]) > 0.6) withdraw(changes[i]);
  }
}

}  // namespace ticktree::callgraph
