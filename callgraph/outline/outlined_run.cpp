#include "callgraph/outline/outlined_run.h"

namespace ticktree::callgraph {
namespace {

// A picture takes about a thousand cells. So it reads some dozens of chunks, or else some dozens of
// runs' fine outlines, or else the coarse ones.
constexpr OutlineLimits kFine = {.most_calls = 48, .least_cells = 8};
constexpr OutlineLimits kCoarse = {.most_calls = 192, .least_cells = 32};

}  // namespace

bool OutlinedRun::is_worth_keeping() const {
  std::size_t words = 0;
  for (const trace::Outline& outline : fine) words += outline.words.size();
  return words <= fine.size() * format::kRingWords / 4;
}

void RunOutliner::add(const Events& events) {
  const std::uint32_t sequence = events.header.sequence;
  if (runs_.empty() || runs_.back().fine.size() == kChunksPerRun ||
      runs_.back().first_sequence + runs_.back().fine.size() != sequence)
    runs_.push_back({sequence});
  std::vector<trace::Outline>& fine = runs_.back().fine;
  Outliner outliner(kFine);
  outliner.add(events);
  fine.push_back(outliner.finish(fine.empty()));
}

std::vector<OutlinedRun> RunOutliner::finish() {
  for (OutlinedRun& run : runs_) {
    Outliner outliner(kCoarse);
    for (const trace::Outline& outline : run.fine) outliner.add(outline);
    run.coarse = outliner.finish(true);
  }
  return std::move(runs_);
}

}  // namespace ticktree::callgraph
