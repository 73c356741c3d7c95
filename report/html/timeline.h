// As much of the timeline as fits a page, gathered in bounded memory.
//
// Three things are kept, and each becomes coarser whenever it outgrows its budget:
// - Spans: the calls to draw; see spans.h.
// - Cells: every call's costs, added up by tree node and slice of time, for profiles of a range.
// - Series: the durations of each function's calls, for its chart.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/answers/call_series.h"
#include "callgraph/replay/gaps.h"
#include "report/html/spans.h"
#include "report/html/trees.h"

namespace ticktree::report {

struct Cell {
  callgraph::Nanoseconds begin_ns = 0;  // Of its slice.
  callgraph::NodeId node = 0;
  callgraph::Nanoseconds time = 0;
  std::uint64_t calls = 0;
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
};

struct Track {
  std::vector<Span> spans;              // In order of entry.
  std::vector<Cell> cells;              // By slice.
  std::vector<callgraph::Gap> gaps;     // Stretches with no spans and no cells.
  std::uint64_t entries = 0;            // The last `order`, of a span that may not be kept.
  callgraph::Nanoseconds grain_ns = 0;  // Every call of this length is kept; 0 if all are.
};

struct Point {
  callgraph::Nanoseconds at = 0;
  double value = 0;
};

struct PlacedMarker {
  callgraph::Nanoseconds at = 0;
  callgraph::FunctionId name = 0;
  std::int32_t color = -1;
  std::size_t thread = 0;
};

struct ThinnedTimeline {
  std::size_t last_calls = 0;  // So many of each thread are kept, however short.
  callgraph::Nanoseconds slice_ns = 1;
  std::vector<callgraph::Nanoseconds> cuts;  // Slices also start here: at markers.
  std::uint64_t calls = 0;
  std::vector<Track> tracks;  // By thread.
  std::map<callgraph::FunctionId, std::vector<Point>> plots;
  std::uint64_t points_left_out = 0;
  std::vector<PlacedMarker> markers;  // By time.
  std::uint64_t markers_left_out = 0;
  std::map<callgraph::FunctionId, callgraph::CallSeries> series;
};

// Runs the pass over the timeline, which also completes `profiles`. Cells refer to the nodes of
// `trees`, which gain any that they lack.
ThinnedTimeline thin_timeline(callgraph::Recording& recording, const callgraph::Query& query,
                              callgraph::Profiles& profiles, PrunedTrees& trees);

}  // namespace ticktree::report
