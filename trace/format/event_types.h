// One struct for each event that has fields, with its encoding and decoding side by side. events.h
// says how a code and its fields become words.
//
// A field may be added at the end of an event: an older trace gives zero for it. A new event needs
// a code in events.h, a struct here and a place in `VisitedEvents`.
#pragma once

#include "trace/format/events.h"
#include "trace/format/inlining.h"

namespace ticktree::format {

// Hands out an event's fields in order, and zeros after the last.
class FieldCursor {
 public:
  // All the words in between are parts of fields.
  FieldCursor(const Word* begin, const Word* end, uint32_t site_count)
      : next_(begin), end_(end), site_count_(site_count) {}

  TICKTREE_HOT_INLINE uint64_t number() {
    if (next_ == end_) return 0;
    Word part = *next_++;
    uint64_t value = part & (kFieldContinues - 1);
    for (unsigned shift = kFieldBits; (part & kFieldContinues) && next_ != end_;
         shift += kFieldBits) {
      part = *next_++;
      if (shift < 64) value |= uint64_t{part & (kFieldContinues - 1)} << shift;
    }
    return value;
  }
  TICKTREE_HOT_INLINE uint32_t number32() { return static_cast<uint32_t>(number()); }
  // Always below the count of sites, whatever the trace holds.
  TICKTREE_HOT_INLINE uint32_t site() { return known_site(number(), site_count_); }
  // An enumerator from 0 to `last`.
  template <typename Enum>
  Enum one_of(Enum last) {
    return static_cast<Enum>(number() % (static_cast<uint64_t>(last) + 1));
  }
  // Passes the zero that stands first in events that have no site.
  FieldCursor& no_site() {
    number();
    return *this;
  }

 private:
  const Word* next_;
  const Word* end_;
  uint32_t site_count_;
};

template <typename... Values>
constexpr Fields fields_of(Values... values) {
  static_assert(sizeof...(values) <= kMaxFields);
  return {{static_cast<uint64_t>(values)...}, sizeof...(values)};
}

namespace event {

// --- The stack and the clock. The decoder deals with these itself.

// A frame is back on the stack, after a fiber switch or a pause. It is not a new call.
struct Resume {
  static constexpr Code kCode = kResume;
  uint32_t site;
  uint64_t age;  // 1 + the ticks since its entry, or 0 if that is unknown.

  constexpr Fields encode() const { return fields_of(site, age); }
  static Resume decode(FieldCursor in) { return {in.site(), in.number()}; }
};

// A frame that is open at the start of a chunk, for readers that lack the chunk before.
struct Restate : Resume {
  static constexpr Code kCode = kRestate;
};

// Stands for the middle of a stack that is too deep to restate whole.
struct Omitted {
  static constexpr Code kCode = kOmitted;
  uint64_t frames;

  constexpr Fields encode() const { return fields_of(frames); }
  static Omitted decode(FieldCursor in) { return {in.number()}; }
};

// Gives the whole time, after a gap that an event's own 12 bits cannot span.
struct Clock {
  static constexpr Code kCode = kClock;
  uint64_t high_bits;      // From clock_field().
  uint64_t runtime_ticks;  // How much of the gap the runtime itself took.

  constexpr Fields encode() const { return fields_of(high_bits, runtime_ticks); }
  static Clock decode(FieldCursor in) { return {in.number(), in.number()}; }
};

// In outlines alone: the hooks that ran since the event before, for calls that were left out.
struct Skipped {
  static constexpr Code kCode = kSkipped;
  uint64_t entries;
  uint64_t exits;
  uint64_t tallies;

  constexpr Fields encode() const { return fields_of(entries, entries - exits, tallies); }
  static Skipped decode(FieldCursor in) {
    const uint64_t calls = in.number();
    return {calls, calls - in.number(), in.number()};
  }
};

// --- Markup and lines. `site` holds the name, or the place in the code.

struct Value {
  static constexpr Code kCode = kValue;
  uint32_t site;
  NumberType type;
  uint64_t bits;

  constexpr Fields encode() const { return fields_of(site, type, bits); }
  static Value decode(FieldCursor in) {
    return {in.site(), in.one_of(NumberType::kUnsigned), in.number()};
  }
};

struct Marker {
  static constexpr Code kCode = kMarker;
  uint32_t site;
  int32_t color;  // 0xRRGGBB, or -1 for none.

  constexpr Fields encode() const { return fields_of(site, color + 1); }
  static Marker decode(FieldCursor in) { return {in.site(), color_from(in.number())}; }
  static int32_t color_from(uint64_t field) { return static_cast<int32_t>(field & 0x1FFFFFF) - 1; }
};

// A basic block starts.
struct BasicBlock {
  static constexpr Code kCode = kBasicBlock;
  uint32_t site;

  constexpr Fields encode() const { return fields_of(site); }
  static BasicBlock decode(FieldCursor in) { return {in.site()}; }
};

// --- The heap. `site` is the innermost frame of the unwound chain that leads to the allocator.

struct Allocation {
  static constexpr Code kCode = kAllocate;
  uint32_t site;
  uint64_t size;
  uint64_t address;
  uint32_t tag;   // The site of the memory tag in force.
  uint64_t heap;  // See kHeapNameBits.
  uint64_t alignment;
  uint64_t overhead;  // The bytes that a custom allocator says it adds.

  constexpr Fields encode() const {
    return fields_of(site, size, address, tag, heap, alignment, overhead);
  }
  static TICKTREE_HOT_INLINE Allocation decode(FieldCursor in) {
    return {in.site(), in.number(), in.number(), in.site(), in.number(), in.number(), in.number()};
  }
};

struct Free {
  static constexpr Code kCode = kFree;
  uint32_t site;
  uint64_t address;
  uint64_t heap;

  constexpr Fields encode() const { return fields_of(site, address, heap); }
  static TICKTREE_HOT_INLINE Free decode(FieldCursor in) {
    return {in.site(), in.number(), in.number()};
  }
};

// Takes back the free that was recorded ahead of a realloc which then failed.
struct Keep {
  static constexpr Code kCode = kKeep;
  uint32_t site;
  uint64_t address;

  constexpr Fields encode() const { return fields_of(site, address); }
  static Keep decode(FieldCursor in) { return {in.site(), in.number()}; }
};

// Frees every block of a custom heap.
struct DestroyHeap {
  static constexpr Code kCode = kDestroyHeap;
  uint32_t site;
  uint64_t heap;

  constexpr Fields encode() const { return fields_of(site, heap); }
  static DestroyHeap decode(FieldCursor in) { return {in.site(), in.number()}; }
};

// The process's resident size.
struct Resident {
  static constexpr Code kCode = kResident;
  uint64_t bytes;

  constexpr Fields encode() const { return fields_of(0, bytes); }
  static Resident decode(FieldCursor in) { return {in.no_site().number()}; }
};

// The leak scan found nothing live that points to this block.
struct Lost {
  static constexpr Code kCode = kLost;
  uint32_t site;
  uint64_t address;
  bool is_indirect;  // Another lost block points to it.

  constexpr Fields encode() const { return fields_of(site, address, is_indirect); }
  static Lost decode(FieldCursor in) { return {in.site(), in.number(), in.number() != 0}; }
};

// The leak scan has named every lost block.
struct Scanned {
  static constexpr Code kCode = kScanned;
  uint32_t site;

  constexpr Fields encode() const { return fields_of(site); }
  static Scanned decode(FieldCursor in) { return {in.site()}; }
};

// --- Waits

// The thread's time off the processor since the event before.
struct OffCpu {
  static constexpr Code kCode = kOffCpu;
  uint64_t blocked_ns;
  uint64_t preempted_ns;

  constexpr Fields encode() const { return fields_of(0, blocked_ns, preempted_ns); }
  static OffCpu decode(FieldCursor in) { return {in.no_site().number(), in.number()}; }
};

// Inside the call that waits for a lock.
struct WaitsFor {
  static constexpr Code kCode = kWaitsFor;
  uint64_t mutex;
  uint64_t owner;  // A thread id.

  constexpr Fields encode() const { return fields_of(0, mutex, owner); }
  static WaitsFor decode(FieldCursor in) { return {in.no_site().number(), in.number()}; }
};

// A lock is let go. Recorded only while another thread waits for it.
struct Released {
  static constexpr Code kCode = kReleased;
  uint64_t mutex;
  uint64_t held_ticks;

  constexpr Fields encode() const { return fields_of(0, mutex, held_ticks); }
  static Released decode(FieldCursor in) { return {in.no_site().number(), in.number()}; }
};

// Comes just after the call that used the file has ended.
struct FileAccess {
  static constexpr Code kCode = kFileUse;
  uint32_t path;  // The site that holds it.
  FileUse use;
  bool has_failed;
  uint64_t bytes;

  constexpr Fields encode() const { return fields_of(path, use, has_failed ? 0 : bytes + 1); }
  static FileAccess decode(FieldCursor in) {
    const uint32_t site = in.site();
    const FileUse how = in.one_of(FileUse::kSync);
    const uint64_t outcome = in.number();
    return {site, how, !outcome, outcome ? outcome - 1 : 0};
  }
};

// --- Counts and samples

// Calls of a muted function since its site's last such event. They may have been made anywhere in
// the thread's tree; the site says by which function.
struct Counted {
  static constexpr Code kCode = kCounted;
  uint32_t site;
  uint64_t calls;

  constexpr Fields encode() const { return fields_of(site, calls); }
  static Counted decode(FieldCursor in) { return {in.site(), in.number()}; }
};

// Where the thread was when it was interrupted. The ids are those of the journal's kPlace and
// kStack records, which a reader has to check.
struct Sample {
  static constexpr Code kCode = kSample;
  uint64_t cpu_ns;        // The thread's processor time since its last sample, exactly.
  uint64_t ns;            // The time that this sample stands for. Over many, the two add up alike.
  uint32_t place;         // The instruction, or one of the places of events.h that stand for none.
  uint32_t stack;         // The calls that lead there from the nearest recorded frame; 0 if none.
  uint32_t dead_frames;   // Those on top of that frame, which a jump has left and no hook has seen.
  uint64_t preempted_ns;  // Since its last sample, if the thread never blocked meanwhile.
  uint64_t events;        // How many of --sample-event's events it stands for.

  constexpr Fields encode() const {
    return fields_of(cpu_ns, ns, place, stack, dead_frames, preempted_ns, events);
  }
  static Sample decode(FieldCursor in) {
    return {in.number(),   in.number(), in.number32(), in.number32(),
            in.number32(), in.number(), in.number()};
  }
};

}  // namespace event

// `List` applied to every event that the decoder passes on to a visitor.
template <template <typename...> typename List>
using VisitedEvents =
    List<event::Skipped, event::Allocation, event::Free, event::Value, event::Marker,
         event::BasicBlock, event::Keep, event::DestroyHeap, event::Resident, event::Lost,
         event::Scanned, event::OffCpu, event::WaitsFor, event::Released, event::FileAccess,
         event::Counted, event::Sample>;

}  // namespace ticktree::format
