// The contract between the runtime, which writes a trace, and everything that reads one.
//
//   file   = FileHeader, chunk, chunk, ...      little-endian; zeros may lie between chunks
//   chunk  = ChunkHeader, payload               starts at a multiple of 8
//
// A raw file belongs to one process. Its *live* chunks are mapped into that process and change in
// place, which is why a crash loses nothing; they carry no payload checksum. A sealed file holds
// any number of processes, and nothing in it is live. Readers skip types that they do not know.
//
// Who may write a ring, and when a reader may believe it:
//
//   sequence = kDrainingRing   the owner is clearing it; its events are in a kEvents chunk
//   sequence = n               events up to the first zero word are chunk n of the stream
//
// The headers of this folder use nothing but the language, so that the runtime can share them.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "trace/format/checksum.h"

namespace ticktree::format {

constexpr uint32_t kVersion = 2;
constexpr uint64_t kMagic = 0x454552544B434954;  // "TICKTREE"
constexpr uint32_t kChunkMarker = 0x6B6843D4;

constexpr uint32_t kMaxPayloadBytes = 64U << 20;  // Stored or decompressed.
constexpr uint32_t kSegmentBytes = 128U << 10;    // A ring, a slot or a piece of the journal.

struct FileHeader {
  uint64_t magic;
  uint32_t version;
  uint32_t sealed;
};

enum class ChunkType : uint16_t {
  kProcess = 1,         // ProcessHeader.
  kJournal = 2,         // Records of journal.h: what the numbers in events stand for.
  kEvents = 3,          // EventsHeader, then words of events.h.
  kRing = 4,            // Ring: the live tail of a stream.
  kTotals = 5,          // One part of a stream's saved tree; see totals.h.
  kSymbols = 6,         // Names, files and lines, added by sealing.
  kEnd = 7,             // Closes a sealed file, so that a cut shows.
  kMarkerIndex = 8,     // Where the markers are in some chunks of a stream, added by sealing.
  kCoarseOutline = 16,  // Some chunks of a stream, thinned to one outline; see trace/outline.h.
  kFineOutlines = 17,   // The same chunks, thinned one by one.
};

enum ChunkFlag : uint16_t {
  kLive = 1,
  kFillsSegment = 2,  // The next chunk starts kSegmentBytes on, whatever this one's size.
  kZstd = 4,
  kPacked = 8,        // Events, rearranged before compression.
  kSlotsInTurn = 16,  // With kPacked: the later of the two arrangements in trace/planes.h.
};

// One instant on both clocks. Two of these give the tick rate.
struct ClockPair {
  uint64_t ticks;
  uint64_t nanoseconds;
};

struct ChunkHeader {
  uint32_t marker;
  ChunkType type;
  uint16_t flags;
  uint32_t size;  // Of the payload as stored.
  uint32_t plain_size;
  uint32_t process;  // Numbered within the file.
  uint32_t stream;   // One thread's events.
  uint32_t sequence;
  uint16_t part;
  uint16_t parts;
  ClockPair written;
  uint64_t payload_checksum;
  uint64_t header_checksum;  // Of the bytes above.
};
static_assert(sizeof(ChunkHeader) == 64);

inline uint64_t checksum_of(const ChunkHeader& header) {
  return checksum(&header, offsetof(ChunkHeader, header_checksum));
}

// Fills in what a finished header derives from its payload.
inline void finish(ChunkHeader& header, const void* payload, uint32_t size) {
  header.marker = kChunkMarker;
  header.size = size;
  if (!(header.flags & kZstd)) header.plain_size = size;
  header.payload_checksum = header.flags & kLive ? 0 : checksum(payload, size);
  header.header_checksum = checksum_of(header);
}

constexpr uint64_t extent_of(const ChunkHeader& header) {
  return header.flags & kFillsSegment ? kSegmentBytes
                                      : sizeof(ChunkHeader) + (uint64_t{header.size} + 7) / 8 * 8;
}

constexpr uint32_t kDrainingRing = ~0U;
constexpr size_t kThreadNameBytes = 36;

struct EventsHeader {
  uint64_t start_ticks;
  uint32_t stream;
  uint32_t sequence;
  uint32_t limit;  // Ring only. The owner writes below this word; anyone may zero it to be heard.
  uint32_t thread_id;
  uint16_t earlier_threads;  // Ended threads that a summary has merged into this stream.
  uint16_t aborted;          // This thread is known to have ended the process.
  char thread_name[kThreadNameBytes];
};
static_assert(sizeof(EventsHeader) == 64);

constexpr uint32_t kRingWords = (kSegmentBytes - 256) / 4;

struct Ring {
  EventsHeader header;
  // The owner builds the chunk here, so that it leaves in one write and nobody else touches it.
  ChunkHeader outgoing_chunk;
  EventsHeader outgoing_header;
  uint32_t words[kRingWords];
};
static_assert(sizeof(ChunkHeader) + sizeof(Ring) == kSegmentBytes);

enum class Mode : uint32_t { kTrace, kSummary, kFlight };
enum class Clock : uint32_t { kCounter, kOs };

// What the hooks cost, in 256ths of a tick. cost_model.h applies it.
struct HookCost {
  uint32_t inside;   // Between a call's two stamps.
  uint32_t outside;  // Charged to its caller.
  uint32_t tally;    // All of a muted call, where functions are muted.
  uint32_t reserved;
};

constexpr size_t kMaxCounters = 64;

struct ProcessHeader {
  uint32_t pid;
  uint32_t parent_pid;
  Mode mode;
  Clock clock;
  ClockPair started;
  ClockPair latest;
  uint64_t started_unix_ns;
  uint64_t exit_ticks;    // Zero unless the process got as far as its destructors.
  uint64_t written_size;  // The file was at least this long once.
  HookCost hook_cost;
  // These three may be set from outside the process, followed by zeroing each ring's limit.
  uint64_t switched_ticks;  // When `paused` last changed, or zero if unknown.
  uint32_t paused;
  uint32_t holds;          // How many are copying the file. Meanwhile no slot is overwritten.
  uint32_t is_snapshot;    // A copy, made while the process ran on.
  uint32_t keeps_slowest;  // How many calls a summary keeps in detail.
  uint64_t stopped_ticks;  // When a trace went on as a summary, or zero.
  uint64_t forked_ticks;   // Tells apart the children of one process that got the same pid.
  // A copy of a running process takes its threads one after another. It has all their events up to
  // this tick, and only some threads' after it. Zero if it is no such copy.
  uint64_t complete_ticks;
  uint64_t sampled_ns;  // What all of its samples stand for.
  uint32_t
      is_silent;  // Paused with its hooks patched away, so it hears only attachment.h's signal.
  uint32_t is_attached;  // Recorded by `ticktree attach`: it ran before the trace, and may run on.
  uint64_t counters[kMaxCounters];  // Indexed by Diagnostic.
};

}  // namespace ticktree::format
