// As much of the timeline as fits a page, gathered in bounded memory.
//
// Two things are kept, and each becomes coarser whenever it outgrows its budget:
// - Spans: the calls that run across a multiple of `grain`. That is all the long ones, and a sample
//   of the short ones that looks the same as all of them down to one grain a pixel. A kept call's
//   callers are kept too.
// - Cells: every call's costs, added up by tree node and slice of time, for profiles of a range.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/replay/gaps.h"
#include "report/html/trees.h"

namespace ticktree::report {

struct Span {
  std::uint64_t order = 0;  // Counts up as calls are entered.
  callgraph::Nanoseconds begin_ns = 0;
  callgraph::Nanoseconds end_ns = 0;
  callgraph::Nanoseconds duration_ns = 0;  // Without the profiler's cost.
  callgraph::FunctionId function = 0;
  std::uint32_t depth = 0;
};

struct Cell {
  callgraph::Nanoseconds begin_ns = 0;  // Of its slice.
  callgraph::NodeId node = 0;
  callgraph::Nanoseconds time = 0;
  std::uint64_t calls = 0;
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
};

struct Track {
  std::vector<Span> spans;           // In order of entry.
  std::vector<Cell> cells;           // By slice.
  std::vector<callgraph::Gap> gaps;  // Stretches with no spans and no cells.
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
  callgraph::Nanoseconds grain_ns = 0;  // 0 if every call is kept.
  callgraph::Nanoseconds slice_ns = 1;
  std::vector<callgraph::Nanoseconds> cuts;  // Slices also start here: at markers.
  std::uint64_t calls = 0;
  std::vector<Track> tracks;  // By thread.
  std::map<callgraph::FunctionId, std::vector<Point>> plots;
  std::uint64_t points_left_out = 0;
  std::vector<PlacedMarker> markers;  // By time.
  std::uint64_t markers_left_out = 0;
};

// Runs the pass over the timeline, which also completes `profiles`. Cells refer to the nodes of
// `trees`, which gain any that they lack.
ThinnedTimeline thin_timeline(callgraph::Recording& recording, const callgraph::Query& query,
                              callgraph::Profiles& profiles, PrunedTrees& trees);

}  // namespace ticktree::report
