// Thins a stream's events to an outline (trace/outline.h). It takes chunks and outlines alike, so a
// coarse outline is made from fine ones.
//
// Time is cut into cells of one grain. A call stays if it runs from one cell into another, if it is
// the first to end in its cell, or if a call within it stays. Each value keeps its lowest, highest
// and last in a cell, and each marker its first. The grain doubles whenever too much is kept.
#pragma once

#include <cstdint>
#include <vector>

#include "callgraph/replay/stream_reader.h"
#include "callgraph/replay/window.h"
#include "trace/outline.h"

namespace ticktree::callgraph {

// Valid while the outline is.
Events events_of(const trace::Outline& outline, std::uint32_t sequence);

struct OutlineLimits {
  // The grain grows to keep no more calls than this, and as many values and markers,
  std::size_t most_calls = 0;
  // unless it would leave fewer cells than this, as under a deep stack. That gives way in turn at
  // sixteen times as many calls.
  std::uint64_t least_cells = 1;
  // Calls outside it go, and those that run across either end stay.
  TickRange window = {0, UINT64_MAX};
  // If false, only the calls stay that are open at an end, and the grain speaks of the rest alone.
  bool keeps_calls = true;
};

class Outliner {
 public:
  explicit Outliner(const OutlineLimits& limits);

  // Each goes on where the one before ended.
  void add(const Events& events);
  void add(const trace::Outline& outline);

  // With `restates`, it opens by restating the open calls, if what was first added does.
  trace::Outline finish(bool restates);

 private:
  struct Visitor;

  // The profiler's work since the start.
  struct Work {
    std::uint64_t entries = 0;
    std::uint64_t exits = 0;
    std::uint64_t tallies = 0;
    std::uint64_t pause_ticks = 0;
  };
  struct Event {
    std::uint64_t ticks;
    Work before;
    std::uint64_t weight;  // The largest grain at which its call stays.
    std::uint32_t code;    // Of an entry, its site.
    std::uint32_t site;
    std::uint64_t number;  // A value's bits, a marker's colour, or the age of a resumed call.
    format::NumberType type;

    bool is_note() const { return code == format::kValue || code == format::kMarker; }
  };

  void decode(const Events& events);
  void thin();
  std::size_t drop_calls();
  std::size_t drop_notes();

  OutlineLimits limits_;
  trace::Outline outline_;  // Its words are the restated calls until it is finished.
  std::uint64_t call_grain_ = 1;
  std::uint64_t note_grain_ = 1;
  std::vector<Event> events_;
  std::vector<std::size_t> open_;  // Where the entries of the open calls are in `events_`.
  std::size_t thin_at_;
  std::uint64_t now_ = 0;
  std::uint64_t last_exit_ticks_ = 0;
  Work work_;
};

}  // namespace ticktree::callgraph
