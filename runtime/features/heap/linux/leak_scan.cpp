#include "runtime/features/heap/linux/leak_scan.h"

#include <link.h>

#include "runtime/features/heap/bridge.h"
#include "runtime/features/heap/linux/other_threads.h"
#include "runtime/features/heap/marker.h"
#include "runtime/features/heap/sort.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/text.h"
#include "trace/format/events.h"

namespace ticktree::heap {
namespace {

using os::system_call;

constexpr uintptr_t kPage = 4096;
constexpr uintptr_t kWord = sizeof(uintptr_t);
constexpr uintptr_t kArenaAlignment = 64U << 20;
// The return address, and the registers in which exit's caller may still hold a block.
constexpr uintptr_t kSavedAtEntry = 7 * kWord;
constexpr uintptr_t kLargestThreadHeader = 64U << 10;
constexpr size_t kMostRanges = 1U << 18;
constexpr size_t kMostMapsBytes = 64U << 20;

struct Range {
  uintptr_t start;
  uintptr_t end;

  bool holds(uintptr_t address) const { return address >= start && address < end; }
};

struct Mapping : Range {
  bool is_writable;  // And private.
  bool is_guard;
  Text name;
};

Range* holes;  // What is no root.
size_t hole_count;
long page_map = -1;
long memory_file = -1;
char* page_copy;

void add_hole(uintptr_t start, uintptr_t end) {
  if (hole_count < kMostRanges) holes[hole_count++] = {start, end};
}

bool is_readable(uintptr_t address) {
  return system_call(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(uint64_t)) != -14;  // EFAULT
}

// Where the bytes of one page can be read until the next call, or 0. Through the kernel if that is
// allowed: a thread that could not be held may unmap the page at any moment.
uintptr_t fetch(uintptr_t start, size_t size) {
  if (!is_readable(start & ~(kPage - 1))) return 0;
  if (memory_file < 0) return start;
  char* const copy = page_copy + start % kPage;
  return system_call(SYS_pread64, memory_file, copy, size, start) == static_cast<long>(size)
             ? reinterpret_cast<uintptr_t>(copy)
             : 0;
}

// Skips guard pages, and pages that were never touched: a reservation may span terabytes.
void read_pages(Marker& marker, uintptr_t start, uintptr_t end) {
  constexpr size_t kBatch = 256;
  constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;
  while (start < end) {
    uint64_t pages[kBatch];
    const bool is_known =
        end - start > 16 * kPage && system_call(SYS_pread64, page_map, pages, sizeof pages,
                                                start / kPage * sizeof *pages) == sizeof pages;
    for (size_t i = 0; i < kBatch && start < end; ++i) {
      const uintptr_t next = (start & ~(kPage - 1)) + kPage;
      const size_t size = (next < end ? next : end) - start;
      const uintptr_t bytes = !is_known || (pages[i] & kPresentOrSwapped) ? fetch(start, size) : 0;
      if (bytes) marker.scan(bytes, bytes + size);
      start = next;
    }
  }
}

// No thread can free a listed block meanwhile.
void read_block(Marker& marker, uintptr_t start, uintptr_t end) {
  end - start < kPage ? marker.scan(start, end) : read_pages(marker, start, end);
}

template <typename Visit>
void for_each_mapping(Text maps, Visit visit) {
  const char* const end = maps.data + maps.size;
  for (const char* at = maps.data; at < end; ++at) {
    const auto hex = [&at, end] {
      uintptr_t value = 0;
      for (; at < end && *at >= '0'; ++at) value = value * 16 + (*at & 15) + (*at > '9' ? 9 : 0);
      ++at;
      return value;
    };
    Mapping mapping = {{hex(), hex()}};
    if (end - at < 4) return;
    mapping.is_writable = at[0] == 'r' && at[1] == 'w' && at[3] == 'p';
    mapping.is_guard = at[0] == '-';
    while (at < end && *at != '\n' && *at != '/' && *at != '[') ++at;
    mapping.name.data = at;
    while (at < end && *at != '\n') ++at;
    mapping.name.size = static_cast<size_t>(at - mapping.name.data);
    visit(mapping);
  }
}

size_t read_maps(char* text) {
  const long file = os::open_file("/proc/thread-self/maps", O_RDONLY);
  size_t size = 0;
  for (long part; (part = system_call(SYS_read, file, text + size, kMostMapsBytes - size)) > 0;)
    size += static_cast<size_t>(part);
  system_call(SYS_close, file);
  return size < kMostMapsBytes ? size : 0;
}

const uintptr_t* words_at(uintptr_t address) { return reinterpret_cast<const uintptr_t*>(address); }

// glibc's further arenas start on a boundary, with a header whose fourth word is their extent.
void leave_out_arenas(const Mapping& mapping) {
  for (uintptr_t at = (mapping.start + kArenaAlignment - 1) & ~(kArenaAlignment - 1);
       at < mapping.end; at += kArenaAlignment) {
    const uintptr_t* const header = words_at(fetch(at, 4 * kWord));
    if (!header) return;
    if (header[0] && header[0] % kArenaAlignment < kPage && header[2] && header[2] <= header[3] &&
        header[3] % kPage == 0 && header[3] <= kArenaAlignment)
      add_hole(at, at + header[3]);
  }
}

// A thread's stack ends in a header that points to itself twice. 0 if there is none.
uintptr_t thread_header_in(const Mapping& mapping) {
  uintptr_t page = 0;
  for (uintptr_t at = mapping.end - 64;
       at > mapping.start && mapping.end - at < kLargestThreadHeader; at -= 64) {
    if (at % kPage == kPage - 64) page = fetch(at & ~(kPage - 1), kPage);
    if (!page) return 0;
    const uintptr_t* const words = words_at(page + at % kPage);
    if (words[0] == at && words[2] == at) return at;
  }
  return 0;
}

// A stack pointer in any other memory may be a fiber's, with live data below it.
void leave_out_unused_stack(const Mapping& mapping, bool is_guarded, const HeldThreads& threads,
                            uintptr_t own_stack_pointer) {
  const uintptr_t header = is_guarded && !mapping.name.size ? thread_header_in(mapping) : 0;
  if (!is_guarded && !(mapping.name == text_of("[stack]"))) return;
  uintptr_t lowest = mapping.holds(own_stack_pointer) ? own_stack_pointer : mapping.end;
  for (size_t i = 0; i < threads.count; ++i) {
    const uintptr_t pointer = threads.stack_pointers[i];
    if (mapping.holds(pointer) && pointer < lowest) lowest = pointer;
  }
  if (lowest != mapping.end) return add_hole(mapping.start, lowest);
  // glibc keeps the stacks of ended threads. A thread that is on a fiber has not cleared its id.
  constexpr size_t kIdOffset = 0x2D0;
  const uintptr_t id = header && threads.has_all && header + kIdOffset < mapping.end
                           ? fetch(header + kIdOffset, sizeof(int32_t))
                           : 0;
  if (id && *reinterpret_cast<const int32_t*>(id) <= 0) add_hole(mapping.start, header);
}

void find_holes(Text maps, const Marker& marker, const HeldThreads& threads,
                uintptr_t own_stack_pointer, bool is_glibc) {
  uintptr_t guard_end = 0;
  for_each_mapping(maps, [&](const Mapping& mapping) {
    if (mapping.is_guard) guard_end = mapping.end;
    if (!mapping.is_writable) return;
    const size_t block = marker.first_ending_after(mapping.start);
    const bool has_blocks = block < marker.size() && marker.block(block).address < mapping.end;
    if (mapping.name == text_of("[heap]") || starts_with(mapping.name, text_of("/dev/")) ||
        (has_blocks && !is_glibc && !mapping.name.size))
      return add_hole(mapping.start, mapping.end);
    if (is_glibc && !mapping.name.size) leave_out_arenas(mapping);
    leave_out_unused_stack(mapping, guard_end == mapping.start, threads, own_stack_pointer);
  });
  runtime::ticktree_visit_own_stacks_(add_hole);
  add_hole(marker.own_start(), marker.own_end());
  sort_by(holes, hole_count, [](const Range& hole) { return hole.start; });
}

void scan_around_blocks(Marker& marker, uintptr_t start, uintptr_t end) {
  for (size_t index = marker.first_ending_after(start);
       index < marker.size() && marker.block(index).address < end; ++index) {
    const LiveBlock& block = marker.block(index);
    if (block.address > start) read_pages(marker, start, block.address);
    start = block.address + block.size;
  }
  read_pages(marker, start, end);
}

void scan_roots(Text maps, Marker& marker, Range allocator) {
  size_t hole = 0;
  for_each_mapping(maps, [&](const Mapping& mapping) {
    if (!mapping.is_writable) return;
    marker.skips_chunk_headers = allocator.holds(mapping.start);
    for (uintptr_t start = mapping.start; start < mapping.end;) {
      while (hole < hole_count && holes[hole].end <= start) ++hole;
      const bool is_cut = hole < hole_count && holes[hole].start < mapping.end;
      const uintptr_t end = is_cut ? holes[hole].start : mapping.end;
      if (start < end && is_readable(start)) scan_around_blocks(marker, start, end);
      start = is_cut ? holes[hole].end : mapping.end;
    }
  });
  marker.skips_chunk_headers = false;
}

Range module_around(uintptr_t address) {
  Range found = {address, 0};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* argument) -> int {
        Range module = {UINTPTR_MAX, 0};
        for (size_t i = 0; i < info->dlpi_phnum; ++i) {
          const auto& segment = info->dlpi_phdr[i];
          if (segment.p_type != PT_LOAD) continue;
          if (!module.end) module.start = info->dlpi_addr + segment.p_vaddr;
          module.end = info->dlpi_addr + segment.p_vaddr + segment.p_memsz;
        }
        Range& wanted = *static_cast<Range*>(argument);
        if (!module.holds(wanted.start)) return 0;
        wanted = module;
        return 1;
      },
      &found);
  return found;
}

}  // namespace

void scan_for_leaks(const arch::Registers& at, uintptr_t allocator, bool is_glibc) {
  // The frames of exit itself are full of stale addresses.
  const uintptr_t frame = runtime::ticktree_frame_of_(at);
  const uintptr_t stack_pointer = frame ? frame - kSavedAtEntry : at.sp;
  const Range allocator_module = is_glibc ? module_around(allocator) : Range{};
  const Pages<char> maps(kMostMapsBytes);
  const Pages<Range> ranges(kMostRanges);
  const Pages<char> copy(kPage);
  if (!lock_live_blocks() || !maps.get() || !ranges.get() || !copy.get()) {
    runtime::ticktree_note_trouble_(format::Diagnostic::kScanSkipped);
    return unlock_live_blocks();
  }

  const HeldThreads threads = hold_other_threads();
  Marker marker(read_block);
  const Text mappings = {maps.get(), read_maps(maps.get())};
  if (marker.has_memory() && mappings.size) {
    holes = ranges.get();
    add_hole(reinterpret_cast<uintptr_t>(holes), reinterpret_cast<uintptr_t>(holes + kMostRanges));
    page_copy = copy.get();
    add_hole(reinterpret_cast<uintptr_t>(page_copy),
             reinterpret_cast<uintptr_t>(page_copy + kPage));
    page_map = os::open_file("/proc/thread-self/pagemap", O_RDONLY);
    memory_file = os::open_file("/proc/thread-self/mem", O_RDONLY);
    if (!fetch(reinterpret_cast<uintptr_t>(&memory_file), kWord)) {
      system_call(SYS_close, memory_file);
      memory_file = -1;
    }
    find_holes(mappings, marker, threads, stack_pointer, is_glibc);
    scan_roots(mappings, marker, allocator_module);
    marker.finish();
    system_call(SYS_close, page_map);
    system_call(SYS_close, memory_file);
    for (size_t i = 0; i < marker.size(); ++i) {
      if (marker.state(i) != Marker::kReachable) {
        runtime::ticktree_note_block_(at, format::kLost, marker.block(i).address,
                                      marker.state(i) == Marker::kLostIndirectly);
      }
    }
    runtime::ticktree_note_block_(at, format::kScanned, 0, 0);
  } else {
    runtime::ticktree_note_trouble_(format::Diagnostic::kScanSkipped);
  }
  unlock_live_blocks();
  release_other_threads();
}

}  // namespace ticktree::heap
