#include "recorder/sampler/account.h"

#include <algorithm>

namespace ticktree::recorder {
namespace {

// A look itself makes a thread run for a moment, which must not lead to the next.
constexpr std::uint64_t kLeastWorkNs = 50'000;

}  // namespace

Account::Account(std::uint64_t wall_ns, std::uint64_t cpu_ns)
    : looked_at_ns_(wall_ns),
      advanced_at_ns_(wall_ns),
      advanced_to_ns_(cpu_ns),
      weighed_ns_(cpu_ns) {}

bool Account::is_worth_a_look(std::uint64_t cpu_ns) const {
  return was_running_ || cpu_ns >= advanced_to_ns_ + kLeastWorkNs;
}

Account::Weight Account::weigh(std::uint64_t wall_ns, std::uint64_t cpu_ns, Seen seen) {
  if (was_running_) unexplained_ns_ += static_cast<std::int64_t>(wall_ns - looked_at_ns_);
  looked_at_ns_ = wall_ns;
  // A system call is taken for work if the thread has hardly rested.
  bool is_busy = false;
  if (cpu_ns > advanced_to_ns_) {
    is_busy = 4 * (cpu_ns - advanced_to_ns_) >= 3 * (wall_ns - advanced_at_ns_);
    advanced_at_ns_ = wall_ns;
    advanced_to_ns_ = cpu_ns;
  }
  was_running_ = seen == Seen::kRunning || (seen == Seen::kInSystemCall && is_busy);
  if (!was_running_ || cpu_ns < weighed_ns_ + kLeastWorkNs) return {};

  const std::uint64_t ns = cpu_ns - weighed_ns_;
  weighed_ns_ = cpu_ns;
  unexplained_ns_ -= static_cast<std::int64_t>(ns);
  const std::int64_t preempted_ns = std::max<std::int64_t>(unexplained_ns_, 0);
  unexplained_ns_ -= preempted_ns;
  return {ns, static_cast<std::uint64_t>(preempted_ns)};
}

}  // namespace ticktree::recorder
