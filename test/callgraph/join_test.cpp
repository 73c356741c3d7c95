// Which source each time comes from.
#include "callgraph/samples/join.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "callgraph/model/interval.h"

namespace ticktree::test {
namespace {

using callgraph::Estimate;
using callgraph::Evidence;

constexpr double kMillisecond = 1e6;

// A function whose calls are each a stretch of the stamps, with hooks of 30 ns.
Evidence timed(callgraph::FunctionId function, double calls, double stamped_ms, double sampled_ms) {
  const double hooks = 30 * calls;
  return {.function = function,
          .measured = stamped_ms * kMillisecond + hooks,
          .stamped = stamped_ms * kMillisecond,
          .hooks = hooks,
          .stretches = calls,
          .sampled = sampled_ms * kMillisecond,
          .in_profiler = hooks};
}

std::vector<Estimate> join_running(const std::vector<Evidence>& nodes,
                                   double sample_ns = kMillisecond) {
  double cpu_ns = 0;
  for (const Evidence& node : nodes) cpu_ns += node.measured;
  return callgraph::join(nodes, {.cpu_ns = cpu_ns, .sample_ns = sample_ns});
}

TEST(Join, TakesALongCallFromItsStamps) {
  EXPECT_NEAR(join_running({timed(5, 10, 100, 91)})[0].time, 100 * kMillisecond, 1000);
}

TEST(Join, TakesATinyFunctionFromItsSamples) {
  // With 0.75 ns a call that ran under the hooks.
  EXPECT_NEAR(join_running({timed(5, 1e7, 150, 40)})[0].time, 47.5 * kMillisecond,
              2 * kMillisecond);
}

TEST(Join, GivesBackTheCacheMissesThatACalleesStampsAbsorbed) {
  EXPECT_NEAR(join_running({timed(5, 1e6, 500, 3)})[0].time, 3.75 * kMillisecond, 1000);
}

TEST(Join, KeepsTheStampsOfARunWithTooFewSamples) {
  const Estimate estimate = join_running({timed(5, 1e5, 2, 4)}, 0)[0];
  EXPECT_NEAR(estimate.time, 2 * kMillisecond, 1);
  EXPECT_EQ(estimate.variance, 0);
  EXPECT_GT(estimate.doubt, kMillisecond);
}

TEST(Join, PutsBlockedTimeWhereTheSamplesFallShort) {
  const std::vector<Evidence> nodes = {timed(5, 10, 200, 195), timed(6, 10, 800, 1)};
  const auto estimates =
      callgraph::join(nodes, {.cpu_ns = 201 * kMillisecond, .sample_ns = kMillisecond});
  EXPECT_NEAR(estimates[0].blocked, 0, kMillisecond);
  EXPECT_NEAR(estimates[1].blocked, 799 * kMillisecond, kMillisecond);
  EXPECT_NEAR(estimates[1].time, 800 * kMillisecond, 1000);
}

TEST(Join, GivesNoNodeMoreThanItsStampsMeasured) {
  std::mt19937 random(1);
  const auto up_to = [&random](double most) {
    return std::uniform_real_distribution(0.0, most)(random);
  };
  for (int round = 0; round < 200; ++round) {
    std::vector<Evidence> nodes;
    for (int i = 0; i < 12; ++i) {
      nodes.push_back(
          timed(2 + random() % 4, std::pow(10, up_to(7)), up_to(50), random() % 3 ? up_to(80) : 0));
      nodes.back().has_muted_callees = random() % 4 == 0;
    }
    const auto estimates = callgraph::join(nodes, {up_to(1e9), up_to(2e8), kMillisecond});
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const Estimate& estimate = estimates[i];
      ASSERT_LE(estimate.time, nodes[i].measured + 1);
      ASSERT_GE(std::min(estimate.blocked, estimate.preempted), -1);
      ASSERT_LE(estimate.blocked + estimate.preempted, estimate.time + 1);
    }
  }
}

TEST(Durations, AreRoughOnlyIfTheSamplesPlainlyContradictTheStamps) {
  callgraph::Profile profile;
  profile.sample_ns = kMillisecond;
  const auto are_rough = [&profile](double stamped_ms, double joined_ms) {
    callgraph::Row row;
    row.total.stamped_ns = static_cast<float>(stamped_ms * kMillisecond);
    row.total.time = std::llround(joined_ms * kMillisecond);
    row.total.variance = static_cast<float>(joined_ms * kMillisecond * profile.sample_ns);
    return has_rough_durations(profile, row);
  };
  EXPECT_TRUE(are_rough(500, 3));
  EXPECT_FALSE(are_rough(110, 100));
  EXPECT_FALSE(are_rough(1, 2));  // Within the noise of two samples.
}

TEST(Intervals, AllowForMovedStallsOnlyWhereCallsAreMany) {
  callgraph::Profile profile;
  profile.functions = std::make_shared<callgraph::FunctionTable>();
  profile.sample_ns = 1e6;
  profile.tree.nodes[0].total.time = 1'000'000'000;
  const auto width = [&](std::uint64_t calls) {
    const auto [low, high] = self_interval(profile, {.calls = calls, .self = {.time = 50'000'000}});
    return high - low;
  };
  EXPECT_EQ(width(10), 3000);
  EXPECT_EQ(width(10'000'000), 20'000'000);
}

TEST(ShareOut, PassesOnWhatACapLeavesOver) {
  const std::vector<double> weights = {3, 1, 0};
  EXPECT_EQ(callgraph::share_out(8, weights, std::vector<double>{9, 9, 9}),
            (std::vector<double>{6, 2, 0}));
  EXPECT_EQ(callgraph::share_out(8, weights, std::vector<double>{4, 9, 9}),
            (std::vector<double>{4, 4, 0}));
  EXPECT_EQ(callgraph::share_out(8, weights, std::vector<double>{4, 1, 9}),
            (std::vector<double>{4, 1, 3}));
}

}  // namespace
}  // namespace ticktree::test
