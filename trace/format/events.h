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

// What the low bits of an event's word hold. A packed chunk is quicker to unpack and to sum with
// the ticks since the event before, or for its first since 0. Everywhere else words have the time.
enum class Stamps { kAbsolute, kRelative };

// The first three end the top frame. Each of the others is a struct of event_types.h.
enum Code : uint32_t {
  kExit = 1,
  kRepairedExit = 2,  // The frame was found to be gone; it ended at or before this time.
  kSuspend = 3,       // The frame leaves the stack without ending: a fiber switch, or a pause.
  kResume = 4,
  kRestate = 5,
  kOmitted = 6,
  kClock = 7,
  kValue = 8,
  kMarker = 9,
  kAllocate = 10,
  kFree = 11,
  kKeep = 12,
  kDestroyHeap = 13,
  kResident = 14,
  kLost = 15,
  kScanned = 16,
  kOffCpu = 17,
  kWaitsFor = 18,
  kReleased = 19,
  kFileUse = 20,
  kBasicBlock = 21,
  kCounted = 22,
  kSample = 23,
  // These have a payload in place of fields; see payload.h.
  kArguments = 32,
  kRestatedArguments = 33,  // After a kRestate.
  kResult = 34,
  kLoggedText = 35,
  kSkipped = 63,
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

// Sampled places and stacks are numbered apart from sites, and these stand for no code.
enum : uint32_t {
  kNoPlace,        // Past the limit of places.
  kProfilerPlace,  // In the runtime, or on the way into it.
  kFirstPlace = 4,
  kCutStack = 1,  // The outer end of a stack that could not be followed to a recorded frame.
  kFirstStack = 4,
  kSampleIdLimit = 1U << 20,
};

// Heap 0 is malloc's. Any other is a serial number, above the site that holds its name.
constexpr unsigned kHeapNameBits = 20;

enum class NumberType : uint32_t { kSigned, kFloat, kUnsigned };  // kSigned is zigzagged.

enum class FileUse : uint32_t { kOpen, kRead, kWrite, kSync };

constexpr bool is_tally(Word word) { return word - kTallyTag < kFieldTag - kTallyTag; }

constexpr bool has_payload(uint32_t code) { return code >= kArguments && code <= kLoggedText; }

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

// An event's fields as numbers. Zeros at the end need not be written.
struct Fields {
  uint64_t values[kMaxFields];
  size_t size;
};

// A number that a trace gives for a site, made safe to use as an index.
constexpr uint32_t known_site(uint64_t site, uint32_t site_count) {
  return site >= kFirstSite && site < site_count ? static_cast<uint32_t>(site) : kUnknownSite;
}

}  // namespace ticktree::format
