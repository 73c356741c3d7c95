// What is read through outlines agrees with a full replay.
#include <gmock/gmock.h>

#include <set>
#include <tuple>

#include "callgraph/aggregate/sealing.h"
#include "callgraph/answers/call_series.h"
#include "callgraph/outline/stream_outline.h"
#include "callgraph/replay/loaded_process.h"
#include "report/html/spans.h"
#include "test/callgraph/script.h"

namespace ticktree::test {
namespace {

using callgraph::Nanoseconds;

struct CallSet : callgraph::TimelineVisitor {
  void leave(const callgraph::Call& call) override {
    calls.emplace(call.begin_ns, call.end_ns, call.duration_ns, call.function, call.depth);
  }
  std::multiset<std::tuple<Nanoseconds, Nanoseconds, Nanoseconds, unsigned, unsigned>> calls;
};

// `seen` invents nothing, and has every call in the window that lasts `least` or more.
void expect_agreement(const CallSet& seen, const CallSet& all, callgraph::TickRange window,
                      std::uint64_t least) {
  ASSERT_TRUE(std::ranges::includes(all.calls, seen.calls));
  for (const auto& call : all.calls) {
    const auto begin = static_cast<std::uint64_t>(std::get<0>(call));
    const auto end = static_cast<std::uint64_t>(std::get<1>(call));
    if (begin > window.to || end < window.from || end - begin < least) continue;
    ASSERT_EQ(seen.calls.count(call), all.calls.count(call)) << begin << " to " << end;
  }
}

class Outlines : public testing::TestWithParam<bool> {};

TEST_P(Outlines, GiveEachCallTheTimesOfAFullReplay) {
  std::mt19937 random(21);
  const std::vector<Step> steps = random_steps(random, 60000);
  const Script script(steps, 400, {3 * 256, 2 * 256, 256});
  const std::filesystem::path sealed = script.path.parent_path() / "outlined.ticks";
  callgraph::Recording raw = script.open();
  callgraph::seal(raw, sealed, {.least_outlined_chunks = GetParam() ? 1U : 1000U});
  callgraph::Recording recording = script.open(sealed);
  ASSERT_EQ(recording.processes[0].streams[0].outlines.empty(), !GetParam());

  const callgraph::Query query;
  CallSet all;
  callgraph::replay(recording, query, all);
  const auto process = callgraph::LoadedProcess::with_names(recording, query, 0);
  const callgraph::StreamOutline outline(process.process, 0, nullptr, [] {});
  std::set<bool> were_thinned;
  for (std::uint64_t length = steps.back().at; length > 10; length /= 3) {
    const std::uint64_t from = random() % (steps.back().at - length + 1);
    const callgraph::TickRange window = {from, from + length};
    const callgraph::TickRange ticks = {process.ticks_at(static_cast<Nanoseconds>(window.from)),
                                        process.ticks_at(static_cast<Nanoseconds>(window.to))};
    CallSet picture;
    const std::uint64_t grain = outline.replay_picture(
        process, {.limits = {.most_calls = 500, .window = ticks}, .most_chunks = 4}, picture);
    expect_agreement(picture, all, window, grain);
    EXPECT_LT(picture.calls.size(), 1000U);
    were_thinned.insert(grain != 0);

    CallSet long_calls;
    outline.replay_calls(process, ticks, length / 50, long_calls, [] {});
    expect_agreement(long_calls, all, window, length / 50);
  }
  EXPECT_THAT(were_thinned, testing::ElementsAre(false, true));
}

INSTANTIATE_TEST_SUITE_P(StoredOrMade, Outlines, testing::Bool());

TEST(CallSeries, CountsEveryCallAndKeepsTheSlowestOneByOne) {
  callgraph::CallSeries early(0, 10000, 20);
  callgraph::CallSeries late(0, 10000, 20);
  for (Nanoseconds at = 0; at < 10000; ++at) {
    const Nanoseconds duration = at * 7919 % 10000;  // Each of 0 to 9999 once.
    (at < 4000 ? early : late).add({duration, at, at + duration, 0, 1, duration});
  }
  early.add(late);
  std::uint64_t calls = 0;
  std::set<Nanoseconds> single;
  for (const callgraph::SeriesPoint& point : early.points()) {
    calls += point.calls;
    if (point.calls == 1) single.insert(point.duration_ns);
  }
  EXPECT_EQ(calls, 10000U);
  EXPECT_EQ(single.size(), 10U);
  EXPECT_EQ(*single.begin(), 9990);
}

TEST(SpanThinner, KeepsTheSlowestWithItsCallerAndTheLastCalls) {
  constexpr std::uint64_t kCallers = 100000;
  constexpr std::uint64_t kSlowest = 30001;
  report::SpanThinner thinner(1, 10 * kCallers, 4000);
  for (std::uint64_t i = 0; i < kCallers; ++i) {
    const auto at = static_cast<Nanoseconds>(10 * i);
    thinner.add(0, {2 * i + 2, 2 * i + 2, at + 1, at + 2, 1, 2, 1}, i == kSlowest ? 2 : 1);
    thinner.add(0, {2 * i + 1, 2 * i + 2, at, at + 3, 3, 1, 0}, 3);
  }
  thinner.end_thread(0);
  std::set<std::uint64_t> kept;
  for (const report::Span& span : thinner.take(0)) kept.insert(span.order);
  EXPECT_LT(kept.size(), kCallers / 10);
  EXPECT_TRUE(kept.contains(2 * kSlowest + 1) && kept.contains(2 * kSlowest + 2));
  EXPECT_FALSE(kept.contains(2 * kSlowest + 3));
  for (std::uint64_t back = 0; back < 2000; ++back) ASSERT_TRUE(kept.contains(2 * kCallers - back));
}

}  // namespace
}  // namespace ticktree::test
