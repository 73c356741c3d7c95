#include "callgraph/aggregate/line_times.h"

#include <algorithm>
#include <map>

#include "callgraph/replay/stream_tree.h"

namespace ticktree::callgraph {
namespace {

struct BasicBlockTotals {
  std::uint64_t hits = 0;
  double ticks = 0;
};

// A visitor of the decoder.
class BasicBlockCounter {
 public:
  BasicBlockCounter(const LoadedProcess& process, std::vector<BasicBlockTotals>& blocks)
      : process_(process),
        blocks_(blocks),
        hook_ticks_(
            (static_cast<double>(process.hook_cost().inside) + process.hook_cost().outside) / 512) {
  }

  static void jump_to(std::uint64_t /*ticks*/) {}
  static void overhead(std::uint64_t /*ticks*/) {}
  static void tally(std::uint32_t /*site*/) {}
  void advance(std::uint64_t ticks) { current().ticks += static_cast<double>(ticks); }
  void enter(std::uint32_t site) {
    current().ticks -= hook_ticks_;
    resume(site, 0);
  }
  void resume(std::uint32_t site, std::uint64_t /*age*/) {
    // A region is part of the block that begins it.
    const bool is_region = process_.journal.sites[site].kind == format::SiteKind::kRegion;
    frames_.push_back(
        {is_region ? frames_.back().block : 0, process_.state_below(frames_.back().state, site)});
  }
  void leave(format::Code /*how*/) {
    current().ticks -= hook_ticks_;
    frames_.pop_back();
  }
  void note(std::uint32_t code, const format::Fields& fields) {
    if (code != format::kBasicBlock || !process_.is_collected(frames_.back().state)) return;
    current().ticks -= hook_ticks_;
    frames_.back().block = static_cast<std::uint32_t>(fields[0]);
    ++current().hits;
  }

 private:
  struct Frame {
    std::uint32_t block;  // 0 outside any.
    RuleState state;
  };

  BasicBlockTotals& current() { return blocks_[frames_.back().block]; }

  const LoadedProcess& process_;
  std::vector<BasicBlockTotals>& blocks_;
  double hook_ticks_;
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
