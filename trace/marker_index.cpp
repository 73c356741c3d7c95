#include "trace/marker_index.h"

#include <utility>

#include "trace/format/fields.h"

namespace ticktree::trace {

Bytes encode(const MarkerIndex& index) {
  Bytes bytes;
  format::FieldWriter out([&bytes](std::uint8_t byte) { bytes.push_back(byte); });
  out.numbers(index.last_sequence, index.markers.size());
  std::uint64_t before = 0;
  for (const TimedMarker& marker : index.markers)
    out.numbers(marker.ticks - std::exchange(before, marker.ticks), marker.site, marker.color + 1);
  return bytes;
}

std::optional<MarkerIndex> decode_marker_index(const Bytes& bytes, std::uint32_t site_count) {
  format::FieldReader in(bytes.data(), bytes.size());
  MarkerIndex index = {.last_sequence = in.number32()};
  std::uint64_t ticks = 0;
  for (std::size_t left = in.count(); left && in.ok(); --left) {
    ticks += in.number();
    const std::uint32_t site = format::known_site(in.number(), site_count);
    index.markers.push_back({{site, format::event::Marker::color_from(in.number())}, ticks});
  }
  return in.ok() ? std::optional(std::move(index)) : std::nullopt;
}

}  // namespace ticktree::trace
