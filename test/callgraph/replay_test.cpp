#include <gmock/gmock.h>

#include <sstream>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/replay/moments.h"
#include "report/exports/exports.h"
#include "test/callgraph/script.h"
#include "trace/error.h"

namespace ticktree::test {
namespace {

using callgraph::Profile;
using testing::ElementsAre;
using testing::HasSubstr;

const std::vector<Step> kNested = {enter("a", 0), enter("b", 10), leave(40), leave(50)};

TEST(Replay, SelfTimeIsWhatCalleesLeave) {
  EXPECT_THAT(paths(Script(kNested).profile()),
              ElementsAre("a 1 calls 20 self", "a/b 1 calls 30 self"));
}

TEST(Replay, ChargesSkippedTimeToItsOwnNode) {
  EXPECT_THAT(paths(Script(kNested).profile(rules("skip b"))),
              ElementsAre("a 1 calls 20 self", "a/(not collected) 0 calls 30 self"));
}

TEST(Replay, ChargesHiddenTimeToTheCallerAndKeepsItsCallees) {
  const Script script(
      {enter("a", 0), enter("b", 10), enter("c", 20), leave(25), leave(40), leave(50)});
  EXPECT_THAT(paths(script.profile(rules("hide b"))),
              ElementsAre("a 1 calls 45 self", "a/c 1 calls 5 self"));
}

TEST(Replay, CountsRecursionOnceInTotals) {
  const Profile profile =
      Script({enter("a", 0), enter("b", 1), enter("a", 2), leave(8), leave(9), leave(10)})
          .profile();
  EXPECT_EQ(row(profile, "a").calls, 2);
  EXPECT_EQ(row(profile, "a").total.time, 10);
  EXPECT_EQ(row(profile, "a").durations.min(), 6);
}

TEST(Replay, FoldsTheStandardLibraryButNotWhatItCallsBack) {
  const Script script(
      {enter("a", 0), enter("std::sort", 10), enter("b", 20), leave(25), leave(40), leave(50)});
  EXPECT_THAT(paths(script.profile()), ElementsAre("a 1 calls 45 self", "a/b 1 calls 5 self"));
  EXPECT_EQ(paths(script.profile({.folds_standard_library = false})).size(), 3);
}

TEST(Replay, SubtractsHooksAndPausesUnlessRaw) {
  const Script script({enter("a", 0), enter("b", 100), overhead(50, 170), leave(200), leave(300)},
                      1000, {10 * 256, 5 * 256});
  const Profile corrected = script.profile();
  EXPECT_THAT(paths(corrected), ElementsAre("a 1 calls 185 self", "a/b 1 calls 40 self"));
  EXPECT_EQ(row(corrected, "a").durations.max(), 225);
  EXPECT_EQ(corrected.total().correction, 75);
  const Profile raw = script.profile({.is_raw = true});
  EXPECT_THAT(paths(raw), ElementsAre("a 1 calls 200 self", "a/b 1 calls 100 self"));
  EXPECT_EQ(row(raw, "a").durations.max(), 300);
}

TEST(Replay, NeverCorrectsBelowZero) {
  EXPECT_EQ(row(Script(kNested, 1000, {100 * 256, 0}).profile(), "b").self.time, 0);
}

TEST(Replay, EndsOpenCallsWithTheRecordingAndSaysSo) {
  const Profile profile = Script({enter("a", 0), enter("b", 10), leave(40)}).profile();
  EXPECT_EQ(row(profile, "a").total.time, 40);
  EXPECT_EQ(profile.diagnostics.count(trace::Diagnostic::kOpenFrames), 1);
}

TEST(Replay, CountsInAWindowOnlyTheCallsThatBeginThere) {
  const Script script(
      {enter("a", 0), enter("b", 10), leave(40), enter("b", 60), leave(90), leave(100)});
  EXPECT_THAT(paths(script.profile({.from_ns = 20, .to_ns = 70})),
              ElementsAre("a 0 calls 20 self", "a/b 1 calls 30 self"));
}

TEST(Replay, RollsRegionsUpIntoTheirClasses) {
  const Script script(
      {enter("Game:Load:Mesh", 0), leave(10), enter("Game:Load:Sound", 10), leave(30)});
  EXPECT_THAT(paths(script.profile({.region_levels = 2})),
              ElementsAre("Game:Load 2 calls 30 self"));
}

TEST(Replay, FindsMarkersByNameAndNumber) {
  const Script script(
      {enter("a", 0), marker("tick", 10), marker("tick", 20), marker("tock", 30), leave(40)});
  callgraph::Recording recording = script.open();
  EXPECT_EQ(callgraph::find_moment(recording, "tick", 0), 10);
  EXPECT_EQ(callgraph::find_moment(recording, "tick", 11), 20);
  EXPECT_EQ(callgraph::find_moment(recording, "tick#2", 0), 20);
  EXPECT_EQ(callgraph::find_moment(recording, "1.5 ms", 0), 1500000);
  EXPECT_THAT([&] { callgraph::find_moment(recording, "tack", 0); },
              testing::ThrowsMessage<Error>(HasSubstr("tick or tock")));
}

TEST(Replay, KeepsIntegersExactOverAllTheirBits) {
  const Profile profile =
      Script({enter("a", 0), value("id", INT64_MAX, 1), value("id", INT64_MAX - 1, 2), leave(3)})
          .profile();
  EXPECT_EQ(format::unzigzag(profile.values.at(0).totals.min.bits), INT64_MAX - 1);
  EXPECT_EQ(format::unzigzag(profile.values.at(0).totals.max.bits), INT64_MAX);
}

TEST(Views, KeepUsersTextAsText) {
  const Script script({enter("=cmd(),\"x\"", 0), enter("Esc\x1b[2J", 1), leave(2), leave(3)});
  callgraph::Recording recording = script.open();
  const callgraph::Query query;
  const Profile profile = callgraph::build_profile(recording, query);
  std::ostringstream csv;
  std::ostringstream text;
  report::write_csv({recording, query, profile, {}}, csv);
  report::write_text_report(profile, {}, text);
  EXPECT_THAT(csv.str(), HasSubstr("\n\"'=cmd(),\"\"x\"\"\",function,"));
  EXPECT_THAT(text.str(), HasSubstr("Esc\\x1b[2J"));
  EXPECT_EQ(text.str().find('\x1b'), std::string::npos);
}

}  // namespace
}  // namespace ticktree::test
