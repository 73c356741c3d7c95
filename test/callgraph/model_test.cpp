// Random call sequences, against a model that is too simple to be wrong.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <utility>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/replay/timeline.h"
#include "test/callgraph/script.h"

namespace ticktree::test {
namespace {

using callgraph::Profile;

struct Model {
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> nodes;  // Calls and self, by path.
  std::map<std::string, std::vector<std::int64_t>> durations;

  // `rules` says of some names whether they collect.
  Model(const std::vector<Step>& steps, const std::map<std::string, bool>& rules = {},
        std::uint64_t from = 0, std::uint64_t to = UINT64_MAX) {
    struct Frame {
      std::string name, path;
      bool is_on;
      std::uint64_t entered;
    };
    std::vector<Frame> stack = {{"", "", true, 0}};
    std::uint64_t now = 0;
    for (const Step& step : steps) {
      const std::uint64_t passed = std::clamp(step.at, from, to) - std::clamp(now, from, to);
      if (stack.size() > 1 && passed) nodes[stack.back().path].second += passed;
      now = step.at;
      const Frame top = stack.back();
      if (step.type == Step::kEnter) {
        const bool is_on = rules.contains(step.name) ? rules.at(step.name) : top.is_on;
        const std::string above = top.path.empty() ? "" : top.path + "/";
        stack.push_back({step.name,
                         is_on       ? above + step.name
                         : top.is_on ? above + "(not collected)"
                                     : top.path,
                         is_on, now});
        if (is_on && now >= from && now <= to) ++nodes[stack.back().path].first;
      } else if (step.type == Step::kLeave) {
        if (top.is_on) durations[top.name].push_back(static_cast<std::int64_t>(now - top.entered));
        stack.pop_back();
      }
    }
  }

  std::vector<std::string> paths() const {
    std::vector<std::string> lines;
    for (const auto& [path, node] : nodes)
      lines.push_back(fmt::format("{} {} calls {} self", path, node.first, node.second));
    std::ranges::sort(lines);
    return lines;
  }
};

std::vector<std::string> busy_paths(const Profile& profile) {
  std::vector<std::string> lines = paths(profile);
  std::erase_if(lines, [](const std::string& line) { return line.ends_with(" 0 calls 0 self"); });
  return lines;
}

class RandomCalls : public testing::TestWithParam<unsigned> {
 protected:
  std::mt19937 random{GetParam()};
  const std::vector<Step> steps = random_steps(random, 1500);
  const Script script{steps, 20 + random() % 400};
};

TEST_P(RandomCalls, GiveTheModelsTreeRawSealedAndReplayed) {
  const std::vector<std::string> expected = Model(steps).paths();
  callgraph::Recording sealed = script.open(script.sealed());
  EXPECT_EQ(busy_paths(script.profile()), expected);
  EXPECT_EQ(busy_paths(callgraph::build_profile(sealed, {})), expected);
  EXPECT_EQ(busy_paths(callgraph::build_profile(sealed, {.replays = true})), expected);
}

TEST_P(RandomCalls, GiveTheModelsDurations) {
  callgraph::Recording sealed = script.open(script.sealed());
  const Profile profile = callgraph::build_profile(sealed, {});
  for (auto& [name, durations] : Model(steps).durations) {
    std::ranges::sort(durations);
    const callgraph::Durations& found = row(profile, name).durations;
    const auto median = static_cast<double>(durations[(durations.size() - 1) / 2]);
    EXPECT_EQ(found.count(), durations.size());
    EXPECT_EQ(found.min(), durations.front());
    EXPECT_EQ(found.max(), durations.back());
    EXPECT_NEAR(static_cast<double>(found.percentile(0.5)), median, 0.04 * median + 1);
  }
}

TEST_P(RandomCalls, GiveTheModelsTreeUnderRules) {
  const Profile profile = script.profile(rules("skip a\ncollect b\nskip R\ncollect e"));
  EXPECT_EQ(busy_paths(profile),
            Model(steps, {{"a", false}, {"b", true}, {"R:x", false}, {"e", true}}).paths());
}

TEST_P(RandomCalls, GiveTheModelsTreeInAWindow) {
  const std::uint64_t from = random() % steps.back().at;
  const std::uint64_t to = from + random() % (steps.back().at / 2);
  EXPECT_EQ(busy_paths(script.profile({.from_ns = from, .to_ns = to})),
            Model(steps, {}, from, to).paths());
}

TEST_P(RandomCalls, AddUpInEveryTable) {
  const Profile profile = Script(steps, 100, {3000, 2000}).profile();
  callgraph::Nanoseconds self = 0;
  for (const callgraph::Row& found : profile.rows) {
    EXPECT_GE(found.self.time, 0);
    EXPECT_GE(found.total.time, found.self.time);
    EXPECT_LE(found.total.time, profile.total().time);
    self += found.self.time;
  }
  EXPECT_EQ(self, profile.total().time);
  EXPECT_EQ(profile.threads.at(0).total_ns, profile.total().time);
}

TEST_P(RandomCalls, NestOnATimelineThatAgreesWithTheProfile) {
  struct Checker : callgraph::TimelineVisitor {
    void enter(const callgraph::Call& call) override {
      EXPECT_EQ(call.depth, depth++);
      EXPECT_GE(call.begin_ns, std::exchange(now, call.begin_ns));
      ++calls;
    }
    void leave(const callgraph::Call& call) override {
      EXPECT_EQ(call.depth, --depth);
      EXPECT_GE(call.end_ns, std::exchange(now, call.end_ns));
      if (!depth) total += call.duration_ns;
    }
    std::uint32_t depth = 0;
    std::uint64_t calls = 0;
    callgraph::Nanoseconds now = 0;
    callgraph::Nanoseconds total = 0;
  } checker;
  callgraph::Recording recording = script.open();
  callgraph::replay(recording, {}, checker);
  EXPECT_EQ(checker.calls, script.profile().calls);
  EXPECT_EQ(checker.total, script.profile().total().time);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCalls, testing::Range(0U, 20U));

}  // namespace
}  // namespace ticktree::test
