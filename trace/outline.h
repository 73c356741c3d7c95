// Some chunks of a stream with their short calls left out, so that a picture of a long stretch need
// not decode it all. An outline is made of the events of format/events.h. It ends with the same
// calls open as its chunks do, and says which hooks it left out, so a replay may read either, and
// gives each call that is kept the same times.
//
// A list of them is the payload of kCoarseOutline and kFineOutlines, in the fields of
// format/fields.h. The ChunkHeader has the sequence of the first chunk that they stand for.
//
//   count, then {chunks, start ticks, length in ticks, grain, the words as a text}
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "trace/chunk.h"
#include "trace/format/events.h"

namespace ticktree::trace {

struct Outline {
  std::uint32_t chunks = 0;  // How many it stands for.
  std::uint64_t start_ticks = 0;
  std::uint64_t end_ticks = 0;
  // A power of two. Every call of at least so many ticks is kept, and of the shorter ones, one in
  // each stretch of that length. 0 if no call, value or marker is left out.
  std::uint64_t grain = 0;
  std::vector<format::Word> words;
};

Bytes encode(std::span<const Outline> outlines);
std::optional<std::vector<Outline>> decode_outlines(const Bytes& bytes);

}  // namespace ticktree::trace
