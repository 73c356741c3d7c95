// The arithmetic of the sampler for Windows, with the exact processor time that wine does not give.
#include <gtest/gtest.h>

#include <cstring>
#include <map>

#include "recorder/sampler/account.h"
#include "recorder/sampler/inbox.h"

namespace ticktree::recorder {
namespace {

using Seen = Account::Seen;

constexpr std::uint64_t kMs = 1'000'000;

struct WatchedThread {
  // Looks once a millisecond, in each of which the thread runs for `busy_ns`.
  Account::Weight pass(int milliseconds, std::uint64_t busy_ns, Seen seen) {
    Account::Weight sum;
    while (milliseconds--) {
      wall_ns += kMs;
      cpu_ns += busy_ns;
      if (!account.is_worth_a_look(cpu_ns)) continue;
      ++looks;
      const Account::Weight weight = account.weigh(wall_ns, cpu_ns, seen);
      sum.ns += weight.ns;
      sum.preempted_ns += weight.preempted_ns;
    }
    return sum;
  }

  std::uint64_t wall_ns = 0;
  std::uint64_t cpu_ns = 0;
  int looks = 0;
  Account account = {0, 0};
};

TEST(Account, LeavesAWaitingThreadAlone) {
  WatchedThread thread;
  EXPECT_EQ(thread.pass(100, 0, Seen::kInSystemCall).ns, 0U);
  EXPECT_EQ(thread.looks, 1);
}

TEST(Account, GivesWorkBetweenWaitsToTheNextLookThatFindsWork) {
  WatchedThread thread;
  EXPECT_EQ(thread.pass(9, kMs / 10, Seen::kInSystemCall).ns, 0U);
  const Account::Weight weight = thread.pass(1, kMs / 10, Seen::kRunning);
  EXPECT_EQ(weight.ns, kMs);
  EXPECT_EQ(weight.preempted_ns, 0U);
}

TEST(Account, CountsASystemCallThatKeepsTheProcessorBusy) {
  EXPECT_EQ(WatchedThread().pass(10, kMs, Seen::kInSystemCall).ns, 10 * kMs);
}

TEST(Account, TakesAThreadThatIsReadyButGetsNoTimeForPreempted) {
  WatchedThread thread;
  const Account::Weight weight = thread.pass(10, kMs / 4, Seen::kRunning);
  EXPECT_EQ(weight.ns, 10 * kMs / 4);
  EXPECT_EQ(weight.preempted_ns, 30 * kMs / 4);
  thread.pass(50, 0, Seen::kStopped);
  EXPECT_EQ(thread.pass(1, kMs, Seen::kRunning).preempted_ns, 0U);
}

TEST(Inbox, KeepsTheSharesOfALongStretchWithinItsSize) {
  Inbox inbox;
  std::vector<std::byte> threads_copy;
  const std::vector<std::byte> stack(1000);
  for (std::uint64_t i = 0; i < 20000; ++i) {
    const std::size_t changed = inbox.add({.ns = kMs, .pc = i < 5000 ? 1U : 2U}, stack);
    ASSERT_LE(inbox.bytes().size(), format::kInboxBytes);
    const auto fresh = inbox.bytes().subspan(changed);
    threads_copy.resize(changed + fresh.size());
    std::memcpy(&threads_copy[changed], fresh.data(), fresh.size());
  }
  std::map<std::uint64_t, std::uint64_t> ns_by_pc;
  format::OutsideSample sample = {};
  for (std::size_t at = 0; at < threads_copy.size(); at += sizeof sample + sample.stack_bytes) {
    std::memcpy(&sample, &threads_copy[at], sizeof sample);
    ns_by_pc[sample.pc] += sample.ns;
    EXPECT_LT(sample.ns, 200 * kMs);
  }
  EXPECT_EQ(ns_by_pc[1] + ns_by_pc[2], 20000 * kMs);
  EXPECT_NEAR(static_cast<double>(ns_by_pc[1]), 5000.0 * kMs, 200.0 * kMs);

  inbox.clear();
  EXPECT_EQ(inbox.add({.ns = 1}, stack), 0U);
  EXPECT_EQ(inbox.add({.ns = 1}, stack), sizeof sample + stack.size());
}

}  // namespace
}  // namespace ticktree::recorder
