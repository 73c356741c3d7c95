// A range that is read by seeking equals the same range of a full replay. The same steps in a
// single chunk, where there is nothing to seek to, give the full replay.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/replay/loaded_process.h"
#include "callgraph/replay/moments.h"
#include "report/exports/exports.h"
#include "report/text/view.h"
#include "test/callgraph/script.h"

namespace ticktree::test {
namespace {

constexpr std::size_t kOneChunk = 100000;
constexpr format::HookCost kCost = {3 * 256, 2 * 256, 256};

// Random calls with markers and basic blocks. The middle third lies under a very deep stack.
std::vector<Step> marked_steps(std::mt19937& random) {
  std::vector<Step> steps;
  for (const std::size_t depth : {1U, 50U, 1U}) {
    const std::uint64_t start = steps.empty() ? 0 : steps.back().at;
    steps.insert(steps.end(), depth, enter("deep", start));
    for (Step step : random_steps(random, 300)) {
      step.at += start;
      steps.push_back(step);
      if (random() % 30 == 0) steps.push_back(marker("tick", step.at));
      if (random() % 10 == 0) steps.push_back(basic_block("block", step.at));
    }
    steps.insert(steps.end(), depth, leave(steps.back().at));
  }
  return steps;
}

std::string everything_shown(callgraph::Recording recording, const callgraph::Query& query) {
  std::ostringstream out;
  const callgraph::Profile profile = callgraph::build_profile(recording, query);
  report::write_json({recording, query, profile, {}}, out);
  report::write_calls(recording, query, {}, {}, out);
  for (const std::string& path : paths(profile)) out << path << '\n';
  return out.str();
}

TEST(Seeking, GivesWhatAFullReplayGives) {
  std::mt19937 random(16);
  for (int round = 0; round < 6; ++round) {
    const std::vector<Step> steps = marked_steps(random);
    const Script whole(steps, kOneChunk, kCost);
    const Script chunked(steps, 3 + random() % 40, kCost);
    const std::filesystem::path path = round % 2 ? chunked.sealed() : chunked.path;
    for (int range = 0; range < 10; ++range) {
      // Often exactly on an event, and so on the edge of a chunk.
      const auto from = static_cast<std::int64_t>(steps[random() % steps.size()].at + random() % 2);
      callgraph::Query query = range % 3 ? callgraph::Query() : rules("skip b");
      query.from_ns = from;
      if (range % 2) query.to_ns = from + static_cast<std::int64_t>(random() % 300000);
      ASSERT_EQ(everything_shown(chunked.open(path), query), everything_shown(whole.open(), query))
          << "round " << round << ", from " << from;
    }
  }
}

TEST(Seeking, PassesOverAllButTheLastChunks) {
  std::mt19937 random(1);
  const std::vector<Step> steps = random_steps(random, 2000);
  const Script script(steps, 10);
  callgraph::Recording recording = script.open();
  const callgraph::Query query = {.from_ns = static_cast<std::int64_t>(steps.back().at)};
  const callgraph::LoadedProcess process(recording, query, 0);
  callgraph::StreamReader reader(process.process, 0);
  reader.seek(process.from_ticks());
  EXPECT_GE(reader.position() + 3, process.process.streams[0].events.size());
}

TEST(MarkerIndex, FindsEveryMarkerWithoutReadingTheCalls) {
  std::mt19937 random(2);
  const std::vector<Step> steps = marked_steps(random);
  const Script script(steps, 10);
  const std::filesystem::path sealed = script.sealed();
  callgraph::Recording raw = script.open();
  callgraph::Recording indexed = script.open(sealed);
  // Once it is open, every chunk of events is spoiled, so only the index can answer.
  std::fstream file(sealed, std::ios::binary | std::ios::in | std::ios::out);
  for (const trace::Chunk& chunk : indexed.processes[0].streams[0].events)
    file.seekp(static_cast<std::streamoff>(chunk.offset)).write("spoiled!", 8).flush();

  int ordinal = 0;
  for (const Step& step : steps) {
    if (step.type != Step::kMarker) continue;
    const std::string name = fmt::format("tick#{}", ++ordinal);
    EXPECT_EQ(callgraph::find_moment(raw, name, 0), step.at);
    EXPECT_EQ(callgraph::find_moment(indexed, name, 0), step.at);
  }
  EXPECT_GT(ordinal, 10);
}

}  // namespace
}  // namespace ticktree::test
