#include "callgraph/aggregate/line_times.h"

#include <algorithm>
#include <map>
#include <utility>

#include "callgraph/replay/stream_tree.h"

namespace ticktree::callgraph {
namespace {

struct BasicBlockTotals {
  std::uint64_t hits = 0;
  double ticks = 0;
};

// A visitor of the decoder that charges the corrected time to the basic block that is running.
class BasicBlockCounter : public format::NullVisitor {
 public:
  BasicBlockCounter(const LoadedProcess& process, std::vector<BasicBlockTotals>& blocks)
      : process_(process), blocks_(blocks), clock_{process.cost_model()} {}

  void advance(std::uint64_t ticks) { clock_.advance(ticks); }
  void overhead(std::uint64_t ticks) { clock_.overhead(ticks); }
  void tally(std::uint32_t /*site*/) { clock_.tally(); }
  void enter(std::uint32_t site) {
    clock_.enter();
    resume(site, 0);
  }
  void resume(std::uint32_t site, std::uint64_t /*age*/) {
    charge();
    // A region is part of the block that begins it.
    const bool is_region = process_.journal.sites[site].kind == format::SiteKind::kRegion;
    frames_.push_back(
        {is_region ? frames_.back().block : 0, process_.state_below(frames_.back().state, site)});
  }
  void leave(format::Code how) {
    clock_.leave(how);
    charge();
    frames_.pop_back();
  }
  void on(const format::event::BasicBlock& block) {
    if (!process_.is_collected(frames_.back().state)) return;
    clock_.basic_block();
    charge();
    frames_.back().block = block.site;
    ++blocks_[block.site].hits;
  }

  // Gives the running block the time since the last charge.
  void charge() {
    const auto fine_ticks = static_cast<std::int64_t>(std::exchange(clock_.now, 0));
    blocks_[frames_.back().block].ticks += static_cast<double>(fine_ticks) / format::kFinePerTick;
  }

 private:
  struct Frame {
    std::uint32_t block;  // 0 outside any.
    RuleState state;
  };

  const LoadedProcess& process_;
  std::vector<BasicBlockTotals>& blocks_;
  format::CorrectedClock clock_;
  std::vector<Frame> frames_ = {{0, 0}};
};

void count_blocks(const LoadedProcess& process, const trace::Stream& stream,
                  std::vector<BasicBlockTotals>& blocks) {
  BasicBlockCounter counter(process, blocks);
  Window<BasicBlockCounter> window(counter, process.from_ticks(), process.to_ticks());
  trace::ChunkReader reader(process.process.path);
  StreamCursor cursor;
  for (const trace::Chunk& chunk : stream.events) {
    const auto events = Events::read(reader, chunk);
    if (!events) continue;  // Building the tree has reported it.
    process.query.has_window() ? cursor.feed(*events, process.site_count(), window)
                               : cursor.feed(*events, process.site_count(), counter);
  }
  counter.charge();
}

}  // namespace

void add_line_times(const LoadedProcess& process, Profile& profile) {
  const auto& sites = process.journal.sites;
  if (std::ranges::find(sites, format::SiteKind::kBasicBlock, &trace::Site::kind) == sites.end())
    return;
  if (!has_timeline(process.process) ||
      process.diagnostics.count(trace::Diagnostic::kTimelineStopped))
    profile.diagnostics.add(trace::Diagnostic::kLinesUnknown);
  if (!has_timeline(process.process)) return;
  std::vector<BasicBlockTotals> blocks(sites.size());
  for (std::uint32_t stream = 0; stream < process.process.streams.size(); ++stream) {
    if (process.selects(identify_thread(process, stream)))
      count_blocks(process, process.process.streams[stream], blocks);
  }

  // A line such as a loop's head has several blocks, and was reached as often as the busiest.
  std::map<std::pair<std::string, std::uint32_t>, BasicBlockTotals> lines;
  for (std::uint32_t site = format::kFirstSite; site < blocks.size(); ++site) {
    if (!blocks[site].hits) continue;
    BasicBlockTotals& line = lines[{process.call_file(site), process.call_line(site)}];
    line.hits = std::max(line.hits, blocks[site].hits);
    line.ticks += blocks[site].ticks;
  }
  for (const auto& [place, totals] : lines) {
    LineTime& line = profile.lines[place];
    line.hits += totals.hits;
    line.time = capped_sum(line.time, process.to_ns(std::max(totals.ticks, 0.0)));
  }
}

}  // namespace ticktree::callgraph
