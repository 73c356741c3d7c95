#include "viewer/picture.h"

#include <algorithm>
#include <cmath>

#include "callgraph/replay/parallel.h"

namespace ticktree::viewer {
namespace {

using callgraph::Call;
using callgraph::FunctionId;
using callgraph::Nanoseconds;

// These are shared out among the threads that are drawn. A picture with fewer calls is whole.
constexpr std::size_t kMostCalls = 24'000;
constexpr std::size_t kMostChunks = 96;
// However many threads there are, zooming in must come to a whole picture.
constexpr std::size_t kLeastCalls = 256;
constexpr std::size_t kLeastChunks = 3;

struct ThreadPicture : callgraph::TimelineVisitor {
  void enter(const Call& /*call*/) override {
    open.push_back(track.spans.size());
    track.spans.push_back({.order = ++track.entries});
  }
  void leave(const Call& call) override {
    report::Span& span = track.spans[open.back()];
    span = report::Span::of(call, span.order, track.entries);
    open.pop_back();
  }
  void value(FunctionId name, format::Number number, Nanoseconds at) override {
    if (std::isfinite(number.to_double())) plots[name].push_back({at, number.to_double()});
  }
  void marker(FunctionId name, std::int32_t color, Nanoseconds at) override {
    markers.push_back({at, name, color});
  }
  void other(const callgraph::AnyEvent& event, Nanoseconds /*at*/) override {
    if (const auto* skipped = std::get_if<format::event::Skipped>(&event))
      track.entries += skipped->entries;
  }

  report::Track track;
  std::vector<std::size_t> open;
  std::map<FunctionId, std::vector<report::Point>> plots;
  std::vector<report::PlacedMarker> markers;
};

}  // namespace

report::ThinnedTimeline take_picture(const OpenTrace& trace, const PictureRequest& request) {
  const auto is_drawn = [&](std::size_t index) {
    return request.threads.empty() || std::ranges::binary_search(request.threads, index);
  };
  std::size_t sharing = 0;
  for (std::size_t i = 0; i < trace.threads.size(); ++i) {
    const callgraph::ThreadInfo& info = trace.threads[i].info;
    sharing += is_drawn(i) && info.begin_ns <= request.to_ns && info.end_ns >= request.from_ns;
  }
  sharing = std::max<std::size_t>(sharing, 1);

  std::vector<ThreadPicture> pictures(trace.threads.size());
  callgraph::in_parallel(pictures.size(), [&](std::size_t index) {
    const OutlinedThread& thread = trace.threads[index];
    const bool has_notes = !trace.profiles.threads[index].notes.empty();
    if (!callgraph::has_timeline(thread.process->process) || (!is_drawn(index) && !has_notes))
      return;
    const callgraph::TickRange window = thread.ticks_of(request.from_ns, request.to_ns);
    const std::uint64_t grain = thread.outline.replay_picture(
        *thread.process,
        {.limits = {.most_calls = std::max(kMostCalls / sharing, kLeastCalls),
                    .least_cells = static_cast<std::uint64_t>(request.pixels / 2 + 1),
                    .window = window,
                    .keeps_calls = is_drawn(index)},
         .most_chunks = std::max(kMostChunks / sharing, kLeastChunks)},
        pictures[index]);
    pictures[index].track.grain_ns =
        grain ? std::max<Nanoseconds>(thread.process->to_ns(static_cast<double>(grain)), 1) : 0;
  });

  report::ThinnedTimeline whole;
  for (std::size_t index = 0; index < pictures.size(); ++index) {
    ThreadPicture& picture = pictures[index];
    if (!is_drawn(index)) picture.track = {};
    picture.track.gaps = trace.threads[index].gaps;
    whole.tracks.push_back(std::move(picture.track));
    for (const auto& [name, points] : picture.plots)
      whole.plots[name].insert(whole.plots[name].end(), points.begin(), points.end());
    for (const report::PlacedMarker& marker : picture.markers)
      whole.markers.push_back({marker.at, marker.name, marker.color, index});
  }
  for (auto& [name, points] : whole.plots) std::ranges::stable_sort(points, {}, &report::Point::at);
  std::ranges::stable_sort(whole.markers, {}, &report::PlacedMarker::at);
  return whole;
}

}  // namespace ticktree::viewer
