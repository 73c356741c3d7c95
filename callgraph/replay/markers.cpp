#include "callgraph/replay/markers.h"

#include <algorithm>

#include "trace/format/decoder.h"

namespace ticktree::callgraph {
namespace {

struct MarkerCollector : format::NullVisitor {
  void on(const format::event::Marker& marker) { markers.push_back({marker, decoder.now}); }

  std::vector<trace::TimedMarker>& markers;
  format::Decoder decoder;
};

}  // namespace

bool has_markers(const LoadedProcess& process) {
  return has_timeline(process.process) &&
         std::ranges::count(process.journal.sites, format::SiteKind::kMarker, &trace::Site::kind);
}

void append_markers(const Events& events, std::uint32_t site_count,
                    std::vector<trace::TimedMarker>& markers) {
  const auto is_marker = [](format::Word word) {
    return word >> format::kTimeBits == format::kMarker;
  };
  if (std::none_of(events.begin, events.end, is_marker)) return;
  MarkerCollector collector = {.markers = markers};
  collector.decoder.decode(events.begin, events.end, events.header.start_ticks, false, site_count,
                           collector);
}

void for_each_marker(const LoadedProcess& process, std::uint32_t stream,
                     const std::function<void(const trace::TimedMarker&)>& visit) {
  const std::vector<trace::Chunk>& indexes = process.process.streams[stream].marker_indexes;
  const std::uint64_t from = process.from_ticks();
  const std::uint64_t to = process.to_ticks();
  trace::ChunkReader index_reader(process.process.path);
  StreamReader reader(process.process, stream);
  if (indexes.empty()) reader.seek(from);
  for (auto index = indexes.begin(); !reader.at_end();) {
    std::vector<trace::TimedMarker> markers;
    if (index != indexes.end() && index->header.sequence <= reader.next_sequence()) {
      // If it is damaged, the chunks that it covers are read instead.
      const trace::Bytes* bytes = index_reader.read(*index++);
      auto indexed =
          bytes ? trace::decode_marker_index(*bytes, process.site_count()) : std::nullopt;
      if (!indexed) continue;
      markers = std::move(indexed->markers);
      reader.skip_to(indexed->last_sequence + 1);
    } else if (const std::optional<Events> events = reader.next()) {
      if (events->header.start_ticks > to) return;
      append_markers(*events, process.site_count(), markers);
    }
    for (const trace::TimedMarker& marker : markers) {
      if (marker.ticks >= from && marker.ticks <= to) visit(marker);
    }
  }
}

}  // namespace ticktree::callgraph
