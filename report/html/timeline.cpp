#include "report/html/timeline.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "callgraph/replay/markers.h"
#include "report/html/span_values.h"

namespace ticktree::report {
namespace {

using callgraph::Call;
using callgraph::FunctionId;
using callgraph::Nanoseconds;
using callgraph::NodeId;
using callgraph::Profile;

constexpr std::size_t kMostCells = 400'000;
constexpr std::size_t kMostPoints = 8192;  // In each plot.
constexpr std::size_t kMostMarkers = 20'000;
constexpr std::size_t kLeastCuts = 512;
constexpr std::size_t kMostSeriesPoints = 150'000;  // Over all functions.
constexpr std::uint64_t kMostSlices = 1 << 16;

// At least halves a plot: each stretch keeps its lowest, highest and last. Returns how many went.
std::size_t thin(std::vector<Point>& points) {
  std::ranges::stable_sort(points, {}, &Point::at);
  // Grouping by time, not by count, keeps early points from being thinned over and over.
  const Nanoseconds step =
      (points.back().at - points.front().at) / Nanoseconds{kMostPoints / 6} + 1;
  std::vector<Point> kept;
  for (auto first = points.begin(); first != points.end();) {
    const auto end = std::find_if(first, points.end(),
                                  [&](const Point& point) { return point.at >= first->at + step; });
    const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Point::value);
    for (; first != end; ++first) {
      if (first == low || first == high || first + 1 == end) kept.push_back(*first);
    }
  }
  points.swap(kept);
  return kept.size() - points.size();
}

void keep_earliest_markers(ThinnedTimeline& timeline) {
  std::ranges::stable_sort(timeline.markers, {}, &PlacedMarker::at);
  if (timeline.markers.size() <= kMostMarkers) return;
  timeline.markers_left_out += timeline.markers.size() - kMostMarkers;
  timeline.markers.resize(kMostMarkers);
}

// If there are too many markers to cut slices at, those with the rarer names are the likelier to be
// picked as the ends of a range.
void choose_cuts(ThinnedTimeline& timeline, std::size_t most) {
  std::map<FunctionId, std::size_t> counts;
  for (const PlacedMarker& marker : timeline.markers) ++counts[marker.name];
  std::vector<PlacedMarker> rarest = timeline.markers;
  std::ranges::stable_sort(rarest, {},
                           [&](const PlacedMarker& marker) { return counts[marker.name]; });
  rarest.resize(std::min(rarest.size(), most));
  timeline.cuts.clear();
  for (const PlacedMarker& marker : rarest) timeline.cuts.push_back(marker.at);
  std::ranges::sort(timeline.cuts);
}

// Before the pass, because every thread's slices are cut at every thread's markers.
void place_markers(callgraph::Recording& recording, const callgraph::Query& query,
                   const std::vector<Profile>& threads, ThinnedTimeline& timeline) {
  for (std::size_t i = 0; i < threads.size();) {
    const auto process =
        callgraph::LoadedProcess::with_names(recording, query, threads[i].threads[0].process);
    const bool has_any = callgraph::has_markers(process);
    for (; i < threads.size() && threads[i].threads[0].process == process.index; ++i) {
      if (!has_any) continue;
      for_each_marker(process, threads[i].threads[0].stream, [&](const trace::TimedMarker& marker) {
        timeline.markers.push_back(
            {process.moment_of(marker.ticks), process.function_of(marker.site), marker.color, i});
        if (timeline.markers.size() >= 2 * kMostMarkers) keep_earliest_markers(timeline);
      });
    }
  }
  keep_earliest_markers(timeline);
  choose_cuts(timeline, kMostMarkers);
}

// Functions with few calls get a point for each, and the others share what is left equally.
void make_series(const Profile& profile, ThinnedTimeline& timeline) {
  constexpr std::uint64_t kLeastPoints = 16;
  constexpr std::uint64_t kMostPointsOfOne = 32'768;
  std::vector<std::pair<std::uint64_t, FunctionId>> by_calls;
  by_calls.reserve(profile.rows.size());
  for (const callgraph::Row& row : profile.rows)
    by_calls.emplace_back(row.calls - row.untimed_calls, row.function);
  std::ranges::sort(by_calls);
  std::uint64_t left = kMostSeriesPoints;
  for (std::size_t i = 0; i < by_calls.size(); ++i) {
    const std::uint64_t share =
        std::clamp<std::uint64_t>(left / (by_calls.size() - i), kLeastPoints, kMostPointsOfOne);
    left -= std::min({left, share, by_calls[i].first});
    timeline.series.try_emplace(by_calls[i].second, profile.begin_ns, profile.end_ns, share);
  }
}

// Keeps spans, cells and plots within their budgets as the calls come.
class Thinner : public SpanValues {
 public:
  Thinner(ThinnedTimeline& timeline, const std::vector<Profile>& threads, PrunedTrees& trees,
          const callgraph::FunctionTable& names, Nanoseconds begin, Nanoseconds length)
      : SpanValues(names),
        timeline_(timeline),
        trees_(trees),
        begin_(begin),
        length_(length),
        spans_(threads.size(), length) {
    for (auto& [function, series] : timeline.series) {
      series_.resize(function + 1);
      series_[function] = &series;
    }
    for (std::size_t i = 0; i < threads.size(); ++i)
      indexes_[{threads[i].threads[0].process, threads[i].threads[0].stream}] = i;
  }

  bool begin_thread(const callgraph::LoadedProcess& /*process*/,
                    const callgraph::ThreadInfo& thread) override {
    const auto found = indexes_.find({thread.process, thread.stream});
    if (found != indexes_.end()) thread_ = found->second;
    return found != indexes_.end();
  }

  void enter(const Call& call) override {
    SpanValues::enter(call);
    advance(call.begin_ns);
    stack_.push_back(
        {trees_.node_for(thread_, node(), call.function), ++timeline_.tracks[thread_].entries});
    if (call.is_resumed) return;
    ++cell().calls;
    ++timeline_.calls;
  }

  void leave(const Call& call) override {
    advance(call.end_ns);
    const auto point = callgraph::SeriesPoint::of(call, static_cast<std::uint32_t>(thread_));
    if (point && call.function < series_.size() && series_[call.function])
      series_[call.function]->add(*point);
    Span span = Span::of(call, stack_.back().order, timeline_.tracks[thread_].entries);
    span.values = take();
    spans_.add(thread_, span, point ? point->duration_ns : -1);
    stack_.pop_back();
  }

  void value(FunctionId name, format::Number number, Nanoseconds at) override {
    if (!std::isfinite(number.to_double())) {
      ++timeline_.points_left_out;
      return;
    }
    std::vector<Point>& points = timeline_.plots[name];
    points.push_back({at, number.to_double()});
    if (points.size() > kMostPoints) timeline_.points_left_out += thin(points);
  }

  void other(const callgraph::AnyEvent& event, Nanoseconds at) override {
    const auto* allocation = std::get_if<format::event::Allocation>(&event);
    if (!allocation) return;
    advance(at);
    Cell& current = cell();
    ++current.allocations;
    current.allocated_bytes += allocation->size;
  }

  void end_thread() override {
    spans_.end_thread(thread_);
    latest_cell_.clear();
    slice_end_ = INT64_MIN;
  }

  void finish() {
    for (auto& [name, points] : timeline_.plots) std::ranges::stable_sort(points, {}, &Point::at);
    for (std::size_t thread = 0; thread < timeline_.tracks.size(); ++thread) {
      Track& track = timeline_.tracks[thread];
      track.spans = spans_.take(thread);
      track.grain_ns = track.spans.size() < track.entries ? spans_.grain_ns() : 0;
      merge_cells(track.cells);
      correct(track, trees_.threads[thread].tree);
    }
    timeline_.last_calls = spans_.last_calls();
  }

 private:
  struct Frame {
    NodeId node;
    std::uint64_t order;
  };

  NodeId node() const { return stack_.empty() ? 0 : stack_.back().node; }

  std::pair<Nanoseconds, Nanoseconds> slice_at(Nanoseconds at) const {
    Nanoseconds begin = at & ~(timeline_.slice_ns - 1);
    Nanoseconds end = begin + timeline_.slice_ns;
    const auto next = std::ranges::upper_bound(timeline_.cuts, at);
    if (next != timeline_.cuts.end()) end = std::min(end, *next);
    if (next != timeline_.cuts.begin()) begin = std::max(begin, *(next - 1));
    return {begin, end};
  }

  // The running call's cell in the current slice.
  Cell& cell() {
    std::vector<Cell>& cells = timeline_.tracks[thread_].cells;
    const NodeId id = node();
    if (id >= latest_cell_.size()) latest_cell_.resize(id + 1);
    std::size_t& index = latest_cell_[id];
    if (index >= cells.size() || cells[index].begin_ns != slice_begin_ || cells[index].node != id) {
      index = cells.size();
      cells.push_back({slice_begin_, id});
      ++cells_;
    }
    return cells[index];
  }

  // Charges the time until `at` to the running call.
  void advance(Nanoseconds at) {
    at = std::clamp(at, begin_, begin_ + length_);  // A damaged clock may be centuries out.
    if (stack_.empty()) now_ = at;
    for (;;) {
      if (now_ >= slice_end_) {
        if (cells_ > most_cells_) coarsen_cells();
        std::tie(slice_begin_, slice_end_) = slice_at(now_);
      }
      if (now_ >= at) return;
      const Nanoseconds until = std::min(at, slice_end_);
      cell().time += until - now_;
      now_ = until;
    }
  }

  void coarsen_cells() {
    // Slices widen first, since a range between markers is exact only where both are cuts.
    while (cells_ > most_cells_ * 3 / 4) {
      if (timeline_.slice_ns < length_ / 256) {
        timeline_.slice_ns *= 2;
      } else if (timeline_.cuts.size() > kLeastCuts) {
        choose_cuts(timeline_, timeline_.cuts.size() / 2);
      } else if (timeline_.slice_ns < length_ / 64) {
        timeline_.slice_ns *= 2;
      } else {
        break;
      }
      cells_ = 0;
      for (Track& track : timeline_.tracks) cells_ += merge_cells(track.cells);
    }
    if (cells_ > most_cells_ * 3 / 4) most_cells_ *= 2;
  }

  std::size_t merge_cells(std::vector<Cell>& cells) const {
    for (Cell& each : cells) each.begin_ns = slice_at(each.begin_ns).first;
    const auto key = [](const Cell& each) { return std::pair(each.begin_ns, each.node); };
    std::ranges::sort(cells, {}, key);
    std::size_t kept = 0;
    for (const Cell& each : cells) {
      if (kept == 0 || key(cells[kept - 1]) != key(each)) {
        cells[kept++] = each;
        continue;
      }
      Cell& sum = cells[kept - 1];
      sum.time += each.time;
      sum.calls += each.calls;
      sum.allocations += each.allocations;
      sum.allocated_bytes += each.allocated_bytes;
    }
    cells.resize(kept);
    return kept;
  }

  // By node: the time of the muted functions and libraries beneath it, which have no stamps of
  // their own. `stamped` is the time in each node's cells.
  static std::vector<double> unstamped_below(const callgraph::CallTree& tree,
                                             const std::vector<double>& stamped) {
    std::vector<double> below(tree.nodes.size());
    for (std::size_t id = tree.nodes.size(); --id > 0;) {
      const callgraph::Node& node = tree.nodes[id];
      if (!node.untimed_calls && (node.calls || stamped[id] > 0)) continue;
      below[node.parent] += std::exchange(below[id], 0) +
                            std::max(static_cast<double>(node.self.time) - stamped[id], 0.0);
    }
    return below;
  }

  // Takes the profiler's cost out of each node's cells in proportion, so that they add up to the
  // node's self time. They stay below it where gaps hold some of that time.
  static void correct(Track& track, const callgraph::CallTree& tree) {
    std::vector<Cell>& cells = track.cells;
    std::vector<double> whole(tree.nodes.size()), so_far(tree.nodes.size());
    for (const Cell& each : cells) whole[each.node] += static_cast<double>(each.time);
    const std::vector<double> unstamped = unstamped_below(tree, whole);
    for (Cell& each : cells) {
      if (each.time == 0) continue;
      const callgraph::Costs& self = tree.nodes[each.node].self;
      const double time = static_cast<double>(self.time) + unstamped[each.node];
      const double measured = time + static_cast<double>(self.correction);
      const bool is_partial = whole[each.node] < (track.gaps.empty() ? 0.9 : 1) * measured;
      const double factor = std::min(time / (is_partial ? measured : whole[each.node]),
                                     tree.nodes[each.node].untimed_calls ? 1 : HUGE_VAL);
      const Nanoseconds before = std::llround(so_far[each.node]);
      so_far[each.node] += factor * static_cast<double>(each.time);
      each.time = std::llround(so_far[each.node]) - before;
    }
  }

  ThinnedTimeline& timeline_;
  PrunedTrees& trees_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t>
      indexes_;  // By process and stream.
  std::size_t thread_ = 0;
  Nanoseconds begin_;
  Nanoseconds length_;
  SpanThinner spans_;
  std::vector<callgraph::CallSeries*> series_;  // By function.
  std::vector<Frame> stack_;
  // By node: the index of its latest cell. It may be stale, so `cell` checks it.
  std::vector<std::size_t> latest_cell_;
  Nanoseconds now_ = 0;
  Nanoseconds slice_begin_ = 0;
  Nanoseconds slice_end_ = INT64_MIN;
  std::size_t cells_ = 0;
  std::size_t most_cells_ = kMostCells;
};

}  // namespace

ThinnedTimeline thin_timeline(callgraph::Recording& recording, const callgraph::Query& query,
                              callgraph::Profiles& profiles, PrunedTrees& trees) {
  const Profile& profile = profiles.merged;
  const std::vector<Profile>& threads = profiles.threads;
  ThinnedTimeline timeline;
  const Nanoseconds length = std::max<Nanoseconds>(profile.end_ns - profile.begin_ns, 1);
  timeline.slice_ns =
      static_cast<Nanoseconds>(std::bit_ceil(static_cast<std::uint64_t>(length) / kMostSlices));
  timeline.tracks.resize(threads.size());
  if (!profile.markers.empty()) place_markers(recording, query, threads, timeline);
  make_series(profile, timeline);
  Thinner thinner(timeline, threads, trees, *recording.functions, profile.begin_ns, length);
  callgraph::add_timeline_analyses(recording, query, profiles, &thinner);
  const bool has_damage = profile.diagnostics.count(trace::Diagnostic::kDamagedChunks) != 0;
  std::optional<callgraph::LoadedProcess> process;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    const callgraph::ThreadInfo& thread = threads[i].threads[0];
    if (!process || process->index != thread.process)
      process.emplace(recording, query, thread.process);
    timeline.tracks[i].gaps = find_gaps(*process, thread, profile, has_damage);
  }
  thinner.finish();
  return timeline;
}

}  // namespace ticktree::report
