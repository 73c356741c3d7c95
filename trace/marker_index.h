// The markers in a run of one stream's chunks, so that a reader finds them without decoding the
// calls between them. It is the payload of kMarkerIndex, in the fields of format/fields.h:
//
//   the sequence of the last chunk covered; the first is in the ChunkHeader
//   count, then {ticks since the marker before, site, 1 + colour}
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trace/chunk.h"
#include "trace/format/event_types.h"

namespace ticktree::trace {

struct TimedMarker : format::event::Marker {
  std::uint64_t ticks;
};

struct MarkerIndex {
  std::uint32_t last_sequence = 0;
  std::vector<TimedMarker> markers;
};

Bytes encode(const MarkerIndex& index);
// Sites come out below `site_count`.
std::optional<MarkerIndex> decode_marker_index(const Bytes& bytes, std::uint32_t site_count);

}  // namespace ticktree::trace
