#include "callgraph/answers/clues.h"

#include <gmock/gmock.h>

#include <functional>
#include <sstream>

#include "callgraph/aggregate/build_profile.h"
#include "report/text/slowest.h"
#include "test/callgraph/script.h"

namespace ticktree::test {
namespace {

using testing::HasSubstr;

struct Sample {
  std::int64_t input;
  std::uint64_t duration_ns;
};

// What `why` says of so many calls, each of which logs its input.
std::string why_of(int calls, const std::function<Sample(int)>& sample_of) {
  std::vector<Step> steps;
  std::uint64_t now = 0;
  for (int call = 0; call < calls; ++call) {
    const Sample sample = sample_of(call);
    steps.insert(steps.end(), {enter("handle", now), value("input", sample.input, now),
                               leave(now + sample.duration_ns)});
    now += sample.duration_ns;
  }
  const Script script(steps);
  callgraph::Recording recording = script.open();
  const callgraph::Query query;
  const callgraph::Profile profile = callgraph::build_profile(recording, query);
  const report::ViewOptions options = {.terminal = {.width = 200}};
  const report::Job job = {recording, query, profile, options};
  std::ostringstream out;
  report::write_why(job, {job, {"handle", 1}}, 1, out);
  return out.str();
}

bool has_clue(const std::string& why) {
  return why.find("Set apart") != std::string::npos || why.find("grows") != std::string::npos;
}

TEST(Clues, TimeGrowsWithAnInputDespiteStalls) {
  std::mt19937 random(1);
  EXPECT_THAT(
      why_of(500,
             [&](int /*call*/) {
               const std::uint32_t size = random() % 1000;
               return Sample{size, 500 + 20 * size + (random() % 50 ? random() % 1000 : 900000)};
             }),
      HasSubstr("Time grows with input"));
}

TEST(Clues, AValueSetsItsCallsApart) {
  EXPECT_THAT(why_of(500,
                     [](int call) {
                       return Sample{call % 10, call % 10 == 3 ? 50000U : 1000U};
                     }),
              HasSubstr("Set apart by input = 3: 50 such calls"));
  EXPECT_THAT(why_of(500,
                     [](int call) {
                       return Sample{call == 7, call == 7 ? 50000U : 1000U};
                     }),
              HasSubstr("Set apart by input = 1: the only such call, and the other 499"));
}

TEST(Clues, AFewLargeInputsSetTheirCallsApart) {
  EXPECT_THAT(
      why_of(500,
             [](int call) {
               return call % 100 ? Sample{call % 37, 1000} : Sample{9000 + call, 50000U + call};
             }),
      HasSubstr("Set apart by input at 4,700 or more: 5 such calls"));
}

TEST(Clues, InputsThatHaveNoBearingAreNotBlamed) {
  std::mt19937 random(2);
  int blamed = 0;
  for (const int calls : {12, 40, 200, 1000}) {
    for (const std::uint32_t inputs : {1U, 2U, 7U, 100U, 1000000U}) {
      for (const std::uint32_t one_stall_in : {3U, 20U, 100U, 1000U}) {
        blamed += has_clue(why_of(calls, [&](int /*call*/) {
          const auto input = static_cast<std::int64_t>(random() % inputs);
          return Sample{input, 1000 + random() % 1000 + (random() % one_stall_in ? 0 : 90000)};
        }));
      }
    }
  }
  EXPECT_EQ(blamed, 0);
  EXPECT_FALSE(has_clue(why_of(500, [](int call) {
    return Sample{call, call == 499 ? 90000U : 1000U};
  })));
}

}  // namespace
}  // namespace ticktree::test
