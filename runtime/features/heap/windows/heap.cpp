#include "runtime/features/heap/windows/heap.h"

#include "runtime/base/memo.h"
#include "runtime/base/settings.h"
#include "runtime/features/heap/bridge.h"
#include "runtime/os/text.h"
#include "trace/format/events.h"
#include "trace/format/recording_options.h"

namespace ticktree::os {
namespace {

constexpr size_t kMostLibraries = 8;

CodeRange c_libraries[kMostLibraries];
size_t library_count;
runtime::Memo<bool> earlier_blocks;  // Taken before we were loaded, so their frees are not errors.

void list_earlier_blocks(HANDLE heap) {
  if (!heap || !HeapLock(heap)) return;
  for (PROCESS_HEAP_ENTRY entry = {}; HeapWalk(heap, &entry);) {
    if (entry.wFlags & PROCESS_HEAP_ENTRY_BUSY)
      earlier_blocks.put(reinterpret_cast<uintptr_t>(entry.lpData), true);
  }
  HeapUnlock(heap);
}

void list_earlier_blocks(Image library) {
  const auto heap_of = reinterpret_cast<HANDLE (*)()>(
      reinterpret_cast<void (*)()>(GetProcAddress(library.at<HINSTANCE__>(0), "_get_heap_handle")));
  if (heap_of && heap_of() != GetProcessHeap()) list_earlier_blocks(heap_of());
  // Only once, since later it also holds blocks that we have seen.
  if (library_count == 1) list_earlier_blocks(GetProcessHeap());
}

// True once for each of them.
bool forget_earlier(void* block) {
  const bool* const is_earlier = earlier_blocks.find(reinterpret_cast<uintptr_t>(block));
  return is_earlier && arch::exchange(const_cast<bool&>(*is_earlier), false);
}

bool is_in_c_library(uintptr_t pc) {
  for (size_t i = 0; i < arch::load(library_count); ++i) {
    if (pc >= c_libraries[i].start && pc < c_libraries[i].end) return true;
  }
  return false;
}

// The code that called malloc, and not malloc itself.
arch::Registers outside_c_library(arch::Registers at) {
  while (is_in_c_library(at.pc)) {
    CodeRange code;
    const FrameRule rule = frame_rule(at.pc, code);
    if (rule.kind != FrameRule::kExact) break;
    const uintptr_t cfa = rule.cfa(at);
    at = {*rule.return_slot(cfa), cfa,
          rule.saved_fp_offset ? *reinterpret_cast<const uintptr_t*>(rule.saved_fp(cfa)) : at.fp};
  }
  return at;
}

void note_allocation(const arch::Registers& at, void* block, size_t size) {
  forget_earlier(block);
  if (block) runtime::ticktree_note_allocation_(at, reinterpret_cast<uintptr_t>(block), size, 0);
}

// Before the real call, after which another thread may be given the address.
void note_free(const arch::Registers& at, void* block) {
  if (block && !forget_earlier(block))
    runtime::ticktree_note_block_(at, format::kFree, reinterpret_cast<uintptr_t>(block), 0);
}

void* WINAPI allocate(HANDLE heap, DWORD flags, SIZE_T size) {
  const arch::Registers at = TICKTREE_CALLER_REGISTERS();
  void* const block = HeapAlloc(heap, flags, size);
  note_allocation(outside_c_library(at), block, size);
  return block;
}

void* WINAPI reallocate(HANDLE heap, DWORD flags, void* old_block, SIZE_T size) {
  const arch::Registers at = outside_c_library(TICKTREE_CALLER_REGISTERS());
  note_free(at, old_block);
  void* const block = HeapReAlloc(heap, flags, old_block, size);
  note_allocation(at, block, size);
  if (!block && old_block) note_allocation(at, old_block, HeapSize(heap, 0, old_block));
  return block;
}

BOOL WINAPI release(HANDLE heap, DWORD flags, void* block) {
  note_free(outside_c_library(TICKTREE_CALLER_REGISTERS()), block);
  return HeapFree(heap, flags, block);
}

uintptr_t replacement_for(Text name) {
  if (name == text_of("HeapAlloc")) return reinterpret_cast<uintptr_t>(allocate);
  if (name == text_of("HeapReAlloc")) return reinterpret_cast<uintptr_t>(reallocate);
  return name == text_of("HeapFree") ? reinterpret_cast<uintptr_t>(release) : 0;
}

bool is_c_library(Image image) {
  const char* const name = image.own_name();
  return equals_ignoring_case(name, "msvcrt.dll") || equals_ignoring_case(name, "ucrtbase.dll") ||
         equals_ignoring_case(name, "ucrtbased.dll");
}

bool is_linked_with_us(Image image) {
  bool is_linked = image.has_hooks();
  image.for_each_import([&is_linked](const Import& entry) {
    is_linked |= starts_with(text_of(entry.name), text_of("ticktree_"));
  });
  return is_linked;
}

}  // namespace

// There is no leak scan, and a run that asks for one must not look as if it had found nothing.
bool has_heap_library() { return !runtime::peek_flag(format::variable_of("--leaks"), false); }

void follow_heap_of(Image image) {
  if (!runtime::peek_flag(format::variable_of("--memory"), false) || !has_heap_library()) return;
  if (is_c_library(image) && library_count < kMostLibraries) {
    c_libraries[library_count] = {image.base, image.base + image.size()};
    arch::store(library_count, library_count + 1);
    list_earlier_blocks(image);
  } else if (image.base != program_base() && !is_linked_with_us(image)) {
    return;
  }
  image.for_each_import([](const Import& entry) {
    if (const uintptr_t replacement = replacement_for(text_of(entry.name)))
      entry.redirect(replacement);
  });
}

}  // namespace ticktree::os
