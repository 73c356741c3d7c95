// The chunks that change in place: rings and the journal. Being mapped from the file, they outlive
// a crash or SIGKILL. Protected.
#pragma once

#include "runtime/base/state.h"

namespace ticktree::runtime {

// A live chunk. If it could not be mapped it is plain memory, and its owner must write it out.
struct LiveSegment {
  void* payload;
  uint64_t offset;  // 0 if it is plain memory.

  bool is_mapped() const { return offset != 0; }
};

// Zeroed, of format::kSegmentBytes with its header. The payload is null if memory ran out.
LiveSegment create_segment(format::ChunkType type);

// Finishes the chunk header in front of the ring's words, so that the two leave in one write.
const format::ChunkHeader& prepare_outgoing(format::Ring& ring, uint32_t size, uint16_t flags);

}  // namespace ticktree::runtime
