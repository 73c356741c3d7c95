// What the core runtime exports for the library that interposes the allocator. `at` is always the
// state of the program's code that called the allocator.
#pragma once

#include "runtime/arch/arch.h"
#include "trace/format/diagnostics.h"

namespace ticktree::runtime {

// Steps out of a frame that the runtime's simple rules cannot describe. Called protected.
using HardStep = bool (*)(arch::Registers& at);

TICKTREE_EXPORT void ticktree_note_allocation_(const arch::Registers& at, uintptr_t address,
                                               size_t size, size_t alignment);
// `code` is kFree, kKeep, kLost or kScanned of trace/format/events.h.
TICKTREE_EXPORT void ticktree_note_block_(const arch::Registers& at, uint32_t code,
                                          uintptr_t address, uint64_t detail);
TICKTREE_EXPORT void ticktree_note_trouble_(format::Diagnostic diagnostic);
TICKTREE_EXPORT void ticktree_note_resident_size_();
// At exit: the most memory that the process has held, without the files that it has mapped.
TICKTREE_EXPORT void ticktree_note_most_private_bytes_(uint64_t bytes);
TICKTREE_EXPORT void ticktree_set_hard_step_(HardStep step);

// Whether the TICKTREE_* flag is on, or `otherwise` if it is not set.
TICKTREE_EXPORT bool ticktree_flag_(const char* name, bool otherwise);
// The CFA of the function that `at` is in, or 0 if it has no unwind table.
TICKTREE_EXPORT uintptr_t ticktree_frame_of_(const arch::Registers& at);
// The runtime's own stacks, where the addresses of blocks linger.
TICKTREE_EXPORT void ticktree_visit_own_stacks_(void (*visit)(void* context, uintptr_t start,
                                                              uintptr_t end),
                                                void* context);

}  // namespace ticktree::runtime
