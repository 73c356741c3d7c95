// Feeds the chunks of one stream to a visitor of trace/format/decoder.h, which must also take
// `jump_to(ticks)`: the stream starts, or goes on after a gap.
#pragma once

#include <cstdint>

#include "callgraph/replay/stream_reader.h"
#include "trace/format/decoder.h"

namespace ticktree::callgraph {

struct StreamCursor {
  format::Decoder decoder;
  bool has_started = false;
  std::uint32_t next_sequence = 0;
  std::uint64_t first_ticks = 0;
  std::uint64_t gaps = 0;  // Not counting one before the first chunk.

  bool continues_with(const Events& events) const {
    return has_started && events.header.sequence == next_sequence;
  }

  // `kStamps` are those of the events.
  template <format::Stamps kStamps = format::Stamps::kAbsolute, typename Visitor>
  void feed(const Events& events, std::uint32_t site_count, Visitor& visitor) {
    const bool continues = continues_with(events);
    if (!continues) {
      decoder.unwind(format::kSuspend, visitor);
      visitor.jump_to(events.header.start_ticks);
      gaps += has_started;
    }
    if (!has_started) first_ticks = events.header.start_ticks;
    has_started = true;
    next_sequence = events.header.sequence + 1;
    decoder.decode<kStamps>(events.begin, events.end, events.header.start_ticks, continues,
                            site_count, visitor);
  }

  // Calls that are still open run until `end_ticks`.
  template <typename Visitor>
  void run_out(std::uint64_t end_ticks, Visitor& visitor) {
    if (!decoder.depth || end_ticks <= decoder.now) return;
    visitor.advance(end_ticks - decoder.now);
    decoder.now = end_ticks;
  }
};

}  // namespace ticktree::callgraph
