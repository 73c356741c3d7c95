#include "runtime/output/live_segment.h"

#include "runtime/output/slots.h"
#include "runtime/output/storage.h"
#include "trace/format/events.h"

namespace ticktree::runtime {

using format::ChunkHeader;
using format::kSegmentBytes;

LiveSegment create_segment(format::ChunkType type) {
  auto* chunk = static_cast<ChunkHeader*>(os::Memory::allocate(kSegmentBytes));
  if (!chunk) return {};
  chunk->type = type;
  chunk->flags = format::kLive;
  format::finish(*chunk, nullptr, kSegmentBytes - sizeof *chunk);

  const uint64_t offset = can_map() ? take_slot_for_good() : 0;
  void* const mapped = offset ? map_segment(offset, *chunk) : nullptr;
  if (!mapped) {
    flag(Diagnostic::kUnmappedTrace);
    return {chunk + 1, 0};
  }
  os::Memory::release(chunk, kSegmentBytes);
  return {static_cast<ChunkHeader*>(mapped) + 1, offset};
}

const format::ChunkHeader& prepare_outgoing(format::Ring& ring, uint32_t size, uint16_t flags) {
  ring.outgoing_header = ring.header;
  ring.outgoing_header.limit = 0;
  ring.outgoing_chunk = {.type = format::ChunkType::kEvents,
                         .flags = flags,
                         .stream = ring.header.stream,
                         .sequence = ring.header.sequence,
                         .written = read_clock_pair()};
  format::finish(ring.outgoing_chunk, &ring.outgoing_header,
                 static_cast<uint32_t>(sizeof ring.outgoing_header + size * sizeof(format::Word)));
  return ring.outgoing_chunk;
}

}  // namespace ticktree::runtime
