#include "callgraph/answers/comparison.h"

#include <gmock/gmock.h>

#include <sstream>

#include "report/text/diff.h"
#include "test/callgraph/script.h"

namespace ticktree::test {
namespace {

// A hundred calls of `caller`, each of which calls `callee`.
struct Requests {
  std::uint64_t caller_ns = 1000;
  std::uint64_t callee_ns = 1000;
  int callee_calls = 1;
  std::uint64_t disturbance_ns = 0;  // In the caller, every other time.
  std::uint64_t stall_ns = 0;        // In the caller, once.
};

callgraph::Profile profile_of_requests(const Requests& requests) {
  std::vector<Step> steps;
  std::uint64_t now = 0;
  for (int request = 0; request < 100; ++request) {
    steps.push_back(enter("caller", now));
    for (int call = 0; call < requests.callee_calls; ++call) {
      steps.push_back(enter("callee", now));
      steps.push_back(leave(now += requests.callee_ns));
    }
    if (request % 2) now += requests.disturbance_ns;
    if (request == 50) now += requests.stall_ns;
    steps.push_back(leave(now += requests.caller_ns));
  }
  callgraph::Profile profile = Script(steps).profile();
  profile.processes.front().hook_ns = 50;
  return profile;
}

callgraph::Comparison compare_requests(const Requests& before, const Requests& after) {
  return callgraph::compare({profile_of_requests(before)}, {profile_of_requests(after)});
}

std::vector<std::string> confident_changes(const Requests& before, const Requests& after) {
  std::vector<std::string> names;
  for (const callgraph::Change& change : compare_requests(before, after).changes) {
    if (change.is_confident) names.push_back(change.function.name);
  }
  return names;
}

TEST(Comparison, FindsEachFunctionThatTookTwiceAsLong) {
  EXPECT_THAT(confident_changes({}, {.caller_ns = 2000}), testing::ElementsAre("caller"));
  EXPECT_THAT(confident_changes({}, {.callee_ns = 2000}), testing::ElementsAre("callee"));
  EXPECT_THAT(confident_changes({}, {.caller_ns = 2000, .callee_ns = 3000}),
              testing::ElementsAre("callee", "caller"));
}

TEST(Comparison, TakesNoSlowerCalleeAsProofAgainstADisturbedCaller) {
  EXPECT_THAT(confident_changes({}, {.disturbance_ns = 2000}), testing::IsEmpty());
  EXPECT_THAT(confident_changes({}, {.callee_ns = 2000, .disturbance_ns = 2000}),
              testing::ElementsAre("callee"));
}

TEST(Comparison, IsUnsureOfWhatTheCalleesHooksCouldExplain) {
  const Requests before = {.callee_ns = 100, .callee_calls = 20};
  EXPECT_THAT(confident_changes(before, {.caller_ns = 2000, .callee_ns = 100, .callee_calls = 20}),
              testing::IsEmpty());
  EXPECT_THAT(confident_changes(before, {.caller_ns = 4000, .callee_ns = 100, .callee_calls = 20}),
              testing::ElementsAre("caller"));
}

TEST(Comparison, BelievesOneLongCallAsFarAsSamplesShowItRunning) {
  const auto verdict = [](double sample_ns, callgraph::Nanoseconds blocked_ns) {
    callgraph::Profile before = Script({enter("work", 0), leave(400'000'000)}).profile();
    before.sample_ns = sample_ns;
    before.tree.nodes[1].self.blocked = blocked_ns;
    const callgraph::Profile after = Script({enter("work", 0), leave(100'000'000)}).profile();
    return callgraph::compare({before}, {after}).verdict;
  };
  EXPECT_EQ(verdict(1e6, 0), callgraph::Change::Verdict::kFaster);
  EXPECT_EQ(verdict(1e6, 300'000'000), callgraph::Change::Verdict::kUnsure);
  EXPECT_EQ(verdict(0, 0), callgraph::Change::Verdict::kUnsure);
}

TEST(Comparison, TakesNoStallOfAMutedFunctionForAChange) {
  const auto muted = [](std::uint64_t ns, callgraph::Nanoseconds preempted_ns) {
    callgraph::Profile profile = Script({enter("work", 0), leave(ns)}).profile();
    profile.sample_ns = 1e5;
    profile.rows[0].untimed_calls = 1;
    profile.tree.nodes[1].self.preempted = preempted_ns;
    return profile;
  };
  const auto is_confident = [&](callgraph::Nanoseconds preempted_ns) {
    return callgraph::compare({muted(10'000'000, 0)}, {muted(25'000'000, preempted_ns)})
        .changes[0]
        .is_confident;
  };
  EXPECT_TRUE(is_confident(0));
  EXPECT_FALSE(is_confident(15'000'000));
}

std::string diff_text(const Requests& before, const Requests& after) {
  std::ostringstream out;
  report::write_diff_text(compare_requests(before, after), {}, out);
  return out.str();
}

TEST(Comparison, TakesInliningForNoChangeOfSpeed) {
  const Requests apart = {.callee_calls = 4};
  for (const int calls_left : {0, 1}) {
    const Requests inlined = {.caller_ns = 5000U - 1000 * calls_left, .callee_calls = calls_left};
    EXPECT_THAT(diff_text(apart, inlined),
                testing::AllOf(
                    testing::StartsWith("No confident change.\nThe whole program shows no clear"),
                    testing::HasSubstr("callee (inlined?)")));
    EXPECT_THAT(confident_changes(inlined, apart), testing::IsEmpty());
  }
  EXPECT_THAT(confident_changes(apart, {.caller_ns = 15000, .callee_calls = 0}),
              testing::ElementsAre("caller"));
}

TEST(Comparison, JudgesTheWholeProgram) {
  EXPECT_THAT(diff_text({}, {.callee_ns = 2000}),
              testing::HasSubstr("The whole program is slower"));
  EXPECT_THAT(diff_text({.callee_calls = 4}, {}),
              testing::AllOf(testing::StartsWith("callee is called less, or inlined"),
                             testing::HasSubstr("The whole program is faster")));
  EXPECT_THAT(diff_text({}, {.stall_ns = 5'000'000}), testing::HasSubstr("shows no clear change"));
}

TEST(Comparison, ShowsNoTimesThatContradictItsVerdict) {
  std::ostringstream out;
  report::write_diff_text(compare_requests({.stall_ns = 5'000'000}, {.caller_ns = 3000}), {}, out);
  EXPECT_THAT(out.str(), testing::ContainsRegex(
                             "caller is slower: (29|30). us against 10. us without outliers"));
  EXPECT_THAT(out.str(), testing::ContainsRegex("slower +\\+.*caller \\(without outliers\\)"));
}

}  // namespace
}  // namespace ticktree::test
