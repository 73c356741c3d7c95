#include "runtime/features/heap/linux/leak_scan.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/features/heap/linux/allocator.h"
#include "runtime/features/heap/linux/allocator_pages.h"
#include "runtime/features/heap/linux/marker.h"
#include "runtime/features/heap/linux/other_threads.h"
#include "runtime/features/heap/linux/proc_files.h"
#include "runtime/features/heap/linux/thread_stacks.h"
#include "runtime/features/heap/sort.h"

namespace ticktree::heap {
namespace {

// The return address, and the registers in which exit's caller may still hold a block.
constexpr uintptr_t kSavedAtEntry = 7 * sizeof(uintptr_t);

// exit keeps one word on the stack only to align it, and what was left there would hide a leak.
// `frame` is the CFA of the function that exit has called.
Range padding_of_exit([[maybe_unused]] uintptr_t frame) {
#ifdef __x86_64__
  const auto* code = reinterpret_cast<const uint8_t*>(&exit);
  const auto skip = [&code](const char* bytes) {
    const Text wanted = text_of(bytes);
    const bool is_there = Text{reinterpret_cast<const char*>(code), wanted.size} == wanted;
    if (is_there) code += wanted.size;
    return is_there;
  };
  skip("\xF3\x0F\x1E\xFA");  // endbr64
  // Either "push rax; pop rax" or "sub rsp, 8", and so no register of its caller's.
  if (frame && (skip("\x50\x58") || skip("\x48\x83\xEC\x08"))) return {frame, frame + sizeof frame};
#endif
  return {};
}

// The stack pointers of all threads, sorted.
class StackPointers {
 public:
  StackPointers(const HeldThreads& threads, uintptr_t own)
      : count_(threads.count + 1), pointers_(count_) {
    if (!pointers_.get()) return;
    for (size_t i = 0; i < threads.count; ++i) pointers_[i] = arch::load(threads.stack_pointers[i]);
    pointers_[threads.count] = own;
    sort_by(pointers_.get(), count_, [](uintptr_t pointer) { return pointer; });
  }

  // The part of a stack beneath its thread's frames. Empty if no thread is on it: its thread may be
  // on a fiber, with frames of its own anywhere.
  Range unused_part_of(Range stack) const {
    size_t low = 0;
    for (size_t high = pointers_.get() ? count_ : 0; low < high;) {
      const size_t middle = (low + high) / 2;
      pointers_[middle] < stack.start ? low = middle + 1 : high = middle;
    }
    const bool is_on_it = pointers_.get() && low < count_ && stack.holds(pointers_[low]);
    return {stack.start, is_on_it ? pointers_[low] : stack.start};
  }

 private:
  size_t count_;
  Pages<uintptr_t> pointers_;
};

// The ranges that are no roots, in whatever mapping they lie.
class Holes {
 public:
  Holes(const StackPointers& pointers, Range padding, const Marker& marker, SafeMemory& memory)
      : capacity_(thread_stack_limit() + count_own_stacks() + kSpare), holes_(capacity_) {
    const size_t limit = thread_stack_limit();
    const Pages<ThreadStack> stacks(limit);
    if (!holes_.get() || !stacks.get()) return;
    add(padding);
    add(marker.own_range());
    add(memory.own_range());
    for (size_t i = find_thread_stacks(stacks.get(), limit, memory); i--;) {
      // The last thread to end runs the exit handlers, though it has cleared its id.
      const Range unused = pointers.unused_part_of(stacks[i]);
      add(stacks[i].has_ended && unused.start == unused.end ? stacks[i] : unused);
    }
    runtime::ticktree_visit_own_stacks_(
        [](void* self, uintptr_t start, uintptr_t end) {
          static_cast<Holes*>(self)->add({start, end});
        },
        this);
    sort_by(holes_.get(), count_, [](const Range& hole) { return hole.start; });
  }

  bool is_ready() const { return count_; }

  // Adds what is left of the range to the roots. Ranges must come in the order of addresses.
  void add_root_around(Range range, Marker& marker) {
    while (range.start < range.end) {
      while (next_ < count_ && holes_[next_].end <= range.start) ++next_;
      if (next_ == count_ || holes_[next_].start >= range.end) return marker.add_root(range);
      if (holes_[next_].start > range.start) marker.add_root({range.start, holes_[next_].start});
      range.start = holes_[next_].end;
    }
  }

 private:
  static constexpr size_t kSpare = 64;

  static size_t count_own_stacks() {
    size_t count = 0;
    runtime::ticktree_visit_own_stacks_(
        [](void* sum, uintptr_t /*start*/, uintptr_t /*end*/) { ++*static_cast<size_t*>(sum); },
        &count);
    return count;
  }

  void add(Range hole) {
    if (hole.start < hole.end && count_ < capacity_) holes_[count_++] = hole;
  }

  size_t capacity_;
  Pages<Range> holes_;
  size_t count_ = 0;
  size_t next_ = 0;
};

// The longest start of the range that is all the allocator's, or all not.
Range first_stretch(Range range, SafeMemory& memory, bool& is_allocators) {
  uintptr_t end = range.start;
  if (next.is_glibc) {
    const Range arena =
        range.start % kArenaAlignment ? Range{} : glibc_arena_around(range.start, memory);
    is_allocators = arena.end;
    end = is_allocators ? arena.end : (range.start | (kArenaAlignment - 1)) + 1;
  } else {
    is_allocators = was_mapped_by_allocator(range.start);
    end = end_of_same_owner(range.start, range.end);
  }
  return {range.start, end < range.end ? end : range.end};
}

void add_roots(MappingReader& mappings, const StackPointers& pointers, Holes& holes, Marker& marker,
               SafeMemory& memory) {
  for (Mapping mapping; mappings.next(mapping);) {
    if (!mapping.is_private || !(mapping.protection & PROT_WRITE) ||
        mapping.kind == Mapping::kDevice || mapping.kind == Mapping::kBreak)
      continue;
    if (mapping.kind == Mapping::kFirstStack) mapping.start = pointers.unused_part_of(mapping).end;
    marker.skips_chunk_headers = next.is_glibc && next.module.holds(mapping.start);
    while (mapping.start < mapping.end) {
      bool is_allocators = false;
      const Range stretch = first_stretch(mapping, memory, is_allocators);
      if (!is_allocators) holes.add_root_around(stretch, marker);
      mapping.start = stretch.end;
    }
  }
  marker.skips_chunk_headers = false;
}

// While the blocks are locked. False if it lacked memory or /proc.
TICKTREE_NOINLINE bool scan_and_record(const arch::Registers& at, uintptr_t frame) {
  const HeldThreads threads = hold_other_threads();
  SafeMemory memory(threads.are_all_still);
  Marker marker(memory);
  if (!marker.is_ready()) return false;
  const StackPointers pointers(threads, frame ? frame - kSavedAtEntry : at.sp);
  Holes holes(pointers, padding_of_exit(frame), marker, memory);
  MappingReader mappings;
  if (!holes.is_ready() || !mappings.is_open()) return false;
  add_roots(mappings, pointers, holes, marker, memory);
  marker.finish();
  for (size_t i = 0; i < marker.size(); ++i) {
    if (marker.state(i) != Marker::kReachable) {
      runtime::ticktree_note_block_(at, format::kLost, marker.block(i).address,
                                    marker.state(i) == Marker::kLostIndirectly);
    }
  }
  runtime::ticktree_note_block_(at, format::kScanned, 0, 0);
  return true;
}

}  // namespace

void scan_for_leaks(const arch::Registers& at) {
  // The frames of exit itself are full of stale addresses.
  const uintptr_t frame = runtime::ticktree_frame_of_(at);
  if (!lock_live_blocks() || !scan_and_record(at, frame))
    runtime::ticktree_note_trouble_(format::Diagnostic::kScanSkipped);
  unlock_live_blocks();
  release_other_threads();
}

}  // namespace ticktree::heap
