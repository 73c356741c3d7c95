#include "report/html/timeline_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "report/html/encoding.h"

namespace ticktree::report {
namespace {

using callgraph::Nanoseconds;
using Json = nlohmann::json;

// The bits of a span's `marks`, as in report/web/data/marks.js.
enum SpanMark : unsigned {
  kThinnedBefore = 1,
  kThinnedAtEnd = 2,
  kNeverEnded = 4,
  kPartOfCall = 8
};

// Calls were left out wherever the count of entries moves on between two events that are kept.
void add_marks(const Track& track, Json& json) {
  const std::vector<Span>& spans = track.spans;
  std::vector<unsigned> marks(spans.size());
  std::vector<std::size_t> open;
  std::uint64_t seen = 0;
  const auto close_to = [&](std::size_t depth) {
    for (; open.size() > depth; open.pop_back()) {
      const std::uint64_t entered = spans[open.back()].last_order;
      if (std::exchange(seen, entered) < entered) marks[open.back()] |= kThinnedAtEnd;
    }
  };
  for (std::size_t i = 0; i < spans.size(); ++i) {
    close_to(spans[i].depth);
    if (std::exchange(seen, spans[i].order) + 1 < spans[i].order) marks[i] |= kThinnedBefore;
    if (spans[i].is_open) marks[i] |= kNeverEnded;
    if (spans[i].is_part) marks[i] |= kPartOfCall;
    open.push_back(i);
  }
  close_to(0);
  json["spans"]["marks"] = marks;
  json["endsThinned"] = seen < track.entries;
}

Json track_json(const Track& track) {
  Json json = {{"grain", track.grain_ns}};
  Json& spans = json["spans"];
  spans["begin"] = begin_differences(track.spans);
  spans["length"] =
      column(track.spans, [](const Span& span) { return span.end_ns - span.begin_ns; });
  spans["overhead"] = column(track.spans, [](const Span& span) {
    return std::max<Nanoseconds>(span.end_ns - span.begin_ns - span.duration_ns, 0);
  });
  spans["depth"] = column(track.spans, &Span::depth);
  spans["func"] = column(track.spans, &Span::function);
  add_marks(track, json);
  json["gaps"] = gaps_json(track.gaps);
  return json;
}

// By span. The longest calls' come first, and those that no longer fit are empty.
void add_values(const ThinnedTimeline& timeline, Json& json) {
  std::size_t bytes_left = 8 << 20;
  std::vector<std::tuple<Nanoseconds, std::size_t, std::size_t>> longest;
  for (std::size_t track = 0; track < timeline.tracks.size(); ++track) {
    const std::vector<Span>& spans = timeline.tracks[track].spans;
    for (std::size_t i = 0; i < spans.size(); ++i) {
      if (spans[i].values) longest.emplace_back(-spans[i].duration_ns, track, i);
    }
  }
  std::ranges::sort(longest);
  for (const auto& [duration, track, i] : longest) {
    const std::string& lines = *timeline.tracks[track].spans[i].values;
    bytes_left -= std::min(bytes_left, lines.size());
    json["tracks"][track]["values"][std::to_string(i)] = bytes_left ? lines : "";
  }
}

Json cells_json(const std::vector<Cell>& cells, bool has_allocations) {
  Json json = {{"begin", begin_differences(cells)}, {"node", column(cells, &Cell::node)}};
  json["self"].push_back(column(cells, &Cell::time));
  json["self"].push_back(column(cells, &Cell::calls));
  if (has_allocations) {
    json["self"].push_back(column(cells, &Cell::allocations));
    json["self"].push_back(column(cells, &Cell::allocated_bytes));
  }
  return json;
}

}  // namespace

Json picture_json(const ThinnedTimeline& timeline) {
  Json json;
  json["tracks"] = column(timeline.tracks, track_json);
  json["plots"] = column(timeline.plots, [](const auto& plot) {
    return Json{{"func", plot.first},
                {"at", column(plot.second, &Point::at)},
                {"value", column(plot.second, &Point::value)}};
  });
  json["markers"] = column(timeline.markers, [](const PlacedMarker& marker) {
    Json entry = {{"func", marker.name}, {"at", marker.at}, {"thread", marker.thread}};
    if (marker.color >= 0) entry["color"] = fmt::format("#{:06x}", marker.color);
    return entry;
  });
  return json;
}

Json timeline_json(const ThinnedTimeline& timeline, bool has_allocations) {
  Json json = picture_json(timeline);
  add_values(timeline, json);
  json.update({{"calls", timeline.calls},
               {"lastCalls", timeline.last_calls},
               {"slice", timeline.slice_ns},
               {"cuts", timeline.cuts},
               {"pointsLeftOut", timeline.points_left_out},
               {"markersLeftOut", timeline.markers_left_out}});
  json["weights"] = has_allocations ? Json::array({"time", "calls", "allocations", "allocated"})
                                    : Json::array({"time", "calls"});
  for (std::size_t i = 0; i < timeline.tracks.size(); ++i)
    json["tracks"][i]["cells"] = cells_json(timeline.tracks[i].cells, has_allocations);
  return json;
}

Json gaps_json(const std::vector<callgraph::Gap>& gaps) {
  return column(gaps, [](const callgraph::Gap& gap) {
    return Json::array({gap.begin_ns, gap.end_ns});
  });
}

Json series_json(const callgraph::CallSeries& series) {
  using callgraph::SeriesPoint;
  const std::vector<SeriesPoint> points = series.points();
  return {{"begin", begin_differences(points)},
          {"duration", column(points, &SeriesPoint::duration_ns)},
          {"overhead", column(points,
                              [](const SeriesPoint& point) {
                                return point.end_ns - point.begin_ns - point.duration_ns;
                              })},
          {"spread",
           column(points,
                  [](const SeriesPoint& point) { return point.duration_ns - point.fastest_ns; })},
          {"thread", column(points, &SeriesPoint::thread)},
          {"calls", column(points, &SeriesPoint::calls)}};
}

}  // namespace ticktree::report
