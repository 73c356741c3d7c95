#include "callgraph/aggregate/line_times.h"

#include <algorithm>
#include <map>
#include <utility>

#include "callgraph/replay/windowed_cursor.h"

namespace ticktree::callgraph {

// A visitor of the decoder that charges the corrected time to the basic block that is running.
// The runtime's pauses belong to no line, even in raw times.
class LineTimer::Thread : public format::NullVisitor {
 public:
  Thread(const LoadedProcess& process, std::vector<Totals>& blocks)
      : cursor(*this, process.window()),
        process_(process),
        blocks_(blocks),
        clock_{process.cost_model()} {}

  void advance(std::uint64_t ticks) { clock_.advance(ticks); }
  void tally(std::uint32_t /*site*/) { clock_.tally(); }
  void enter(std::uint32_t site) {
    take_off_stamp();
    resume(site, 0);
  }
  void resume(std::uint32_t site, std::uint64_t /*age*/) {
    charge();
    // A region is part of the block that begins it.
    const bool is_region = process_.journal.sites[site].kind == format::SiteKind::kRegion;
    frames_.push_back(
        {is_region ? frames_.back().block : 0, process_.state_below(frames_.back().state, site)});
  }
  void leave(format::Code /*how*/) {
    take_off_stamp();
    charge();
    frames_.pop_back();
  }
  void on(const format::event::BasicBlock& block) {
    if (!process_.is_collected(frames_.back().state)) return;
    take_off_stamp();
    charge();
    frames_.back().block = block.site;
    ++blocks_[block.site].hits;
  }

  // Gives the running block the time since the last charge.
  void charge() {
    const auto fine_ticks = static_cast<std::int64_t>(std::exchange(clock_.now, 0));
    blocks_[frames_.back().block].ticks += static_cast<double>(fine_ticks) / format::kFinePerTick;
  }

  WindowedCursor<Thread> cursor;

 private:
  struct Frame {
    std::uint32_t block;  // 0 outside any.
    RuleState state;
  };

  // A block ends at whichever stamp comes next, so each kind counts as half of a call's two.
  void take_off_stamp() {
    blocks_[frames_.back().block].ticks -=
        static_cast<double>(clock_.model.per_call()) / (2 * format::kFinePerTick);
  }

  const LoadedProcess& process_;
  std::vector<Totals>& blocks_;
  format::CorrectedClock clock_;
  std::vector<Frame> frames_ = {{0, 0}};
};

bool has_basic_blocks(const LoadedProcess& process) {
  return std::ranges::count(process.journal.sites, format::SiteKind::kBasicBlock,
                            &trace::Site::kind);
}

LineTimer::LineTimer(const LoadedProcess& process)
    : process_(process),
      blocks_(process.site_count()),
      thread_(std::make_unique<Thread>(process, blocks_)) {}

LineTimer::~LineTimer() = default;

void LineTimer::feed(const Events& events) { thread_->cursor.feed(events, process_.site_count()); }

bool LineTimer::wants_more() const { return !thread_->cursor.is_past_window(); }

void LineTimer::end_thread() {
  thread_->charge();
  thread_ = std::make_unique<Thread>(process_, blocks_);
}

void LineTimer::add_to(Profile& profile) const {
  // A line such as a loop's head has several blocks, and was reached as often as the busiest.
  std::map<std::pair<std::string, std::uint32_t>, Totals> lines;
  for (std::uint32_t site = format::kFirstSite; site < blocks_.size(); ++site) {
    if (!blocks_[site].hits) continue;
    Totals& line = lines[{process_.call_file(site), process_.call_line(site)}];
    line.hits = std::max(line.hits, blocks_[site].hits);
    line.ticks += blocks_[site].ticks;
  }
  for (const auto& [place, totals] : lines) {
    LineTime& line = profile.lines[place];
    line.hits += totals.hits;
    line.time = capped_sum(line.time, process_.to_ns(std::max(totals.ticks, 0.0)));
  }
}

}  // namespace ticktree::callgraph
