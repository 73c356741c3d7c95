// A thread's events, as 32-bit words that are never zero.
//
//   31                    12 11          0
//   |   code or site (20)   | ticks (12)  |    an event, with the low bits of its time
//   |1 0 1 1|          site (28)          |    a call of a muted function: counted, not timed
//   |1 1|m|     part of a field (29)      |    a field of the event before it; m: more follows
//
// A site stands for one function called from one place, and its word is an entry. When 4096 ticks
// or more have passed since the last event, a kClock comes first. Streams are balanced: the
// runtime writes an exit for each frame that an exception or longjmp skipped.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ticktree::format {

using Word = uint32_t;

constexpr unsigned kTimeBits = 12;
constexpr Word kTimeMask = (1U << kTimeBits) - 1;
constexpr unsigned kFieldBits = 29;
constexpr Word kTallyTag = 0xBU << 28;
constexpr Word kFieldTag = 3U << 30;
constexpr Word kFieldContinues = 1U << kFieldBits;
constexpr size_t kMaxFields = 8;
constexpr size_t kMaxEventWords = 1 + 3 * kMaxFields;

// Fields are listed after each code. Those left off the end are zero.
enum Code : uint32_t {
  kExit = 1,
  kRepairedExit = 2,  // The frame was found to be gone; it ended at or before this time.
  kSuspend = 3,       // The frame leaves the stack without ending: a fiber switch, or a pause.
  kResume = 4,        // site, 1 + ticks since its entry (0: unknown). Not a new call.
  kRestate = 5,       // The same, at the start of a chunk, for readers that lack the one before.
  kOmitted = 6,       // count: that many frames of a deep stack are not restated.
  kClock = 7,         // high bits of the time less the chunk's, ticks of it spent in the runtime
  kValue = 8,         // site, NumberType, bits
  kMarker = 9,        // site, 1 + colour as 0xRRGGBB
  kAllocate = 10,     // site, size, address, tag's site, heap, alignment, overhead
  kFree = 11,         // site, address, heap
  kKeep = 12,         // site, address: takes back the free of a realloc that failed.
  kDestroyHeap = 13,  // site, heap
  kResident = 14,     // 0, bytes
  kLost = 15,         // site, address, whether another lost block points to it
  kScanned = 16,      // site. Every lost block has been named.
  kOffCpu = 17,       // 0, nanoseconds blocked, and preempted, since the event before
  kWaitsFor = 18,     // 0, mutex, its owner's thread id. Inside the wait's node.
  kReleased = 19,     // 0, mutex, ticks that it was held. Only while someone waits for it.
  kFileUse = 20,      // path's site, FileUse, 1 + bytes (0: failed). Just after the use's node.
  kBasicBlock = 21,   // site: a basic block starts.
  kFirstSite = 64,
};

// Sites that stand for no code.
enum : uint32_t {
  kUnknownSite = kFirstSite,  // Past the limit of sites, or lost to damage.
  kOmittedSite,
  kPausedSite,
  kOverflowSite,  // Holds the paths that a capped tree has no room for.
  kBlockedSite,   // These two are values in a tree: the nanoseconds of kOffCpu.
  kPreemptedSite,
  kFirstRealSite = 80,
  kSiteLimit = kTallyTag >> kTimeBits,
};

// Heap 0 is malloc's. Any other is a serial number, above the site that holds its name.
constexpr unsigned kHeapNameBits = 20;

enum class NumberType : uint32_t { kSigned, kFloat, kUnsigned };  // kSigned is zigzagged.

enum class FileUse : uint32_t { kOpen, kRead, kWrite, kSync };

constexpr Word event_word(uint32_t code, uint64_t ticks) {
  return code << kTimeBits | (static_cast<Word>(ticks) & kTimeMask);
}

constexpr uint64_t clock_field(uint64_t ticks, uint64_t chunk_start) {
  return (ticks >> kTimeBits) - (chunk_start >> kTimeBits);
}

// Returns the end of what it wrote: one to three words.
inline Word* encode_field(Word* out, uint64_t value) {
  for (; value >> kFieldBits; value >>= kFieldBits)
    *out++ = kFieldTag | kFieldContinues | (static_cast<Word>(value) & (kFieldContinues - 1));
  *out++ = kFieldTag | static_cast<Word>(value);
  return out;
}

struct Fields {
  uint64_t values[kMaxFields];
  uint64_t operator[](size_t index) const { return values[index]; }
};

}  // namespace ticktree::format
