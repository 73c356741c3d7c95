// The few places where a low layer has to start a higher one. They are declared here and defined in
// lifecycle/, the only layer that knows every feature. A unit test defines its own.
#pragma once

#include "runtime/base/state.h"
#include "runtime/os/upcalls.h"

namespace ticktree::runtime {

struct Call;
struct EntryHook;
struct Thread;

namespace upcall {

// These two may be called anywhere, by a thread whose CpuWatch is on.
bool may_have_been_off_cpu(const Thread& thread);
bool try_record_off_cpu(Thread& thread);  // False if that needs protection.

// Just before the thread goes protected. The result is passed on to `on_protection_begin`.
uint64_t before_protection(const Thread& thread);

// The rest is protected.

// Opens the trace, unless that has happened in this process.
void start_recording(HookShape shape);

// Ends a silent pause, if there is one. The thread has to `follow_waking` afterwards.
void wake();
// When the last silence ended, if the calling thread lived then and has not asked before. Or 0.
uint64_t claim_waking();

EntryHook find_entry_hook(uintptr_t code_start);  // By reading the function's code.

// With no Presence: the recording may stop here.
void after_protection();
void on_request(uint64_t token);  // See trace/format/attachment.h.

void on_stream_open(Thread& thread);  // For a new thread, or the survivor of a fork.
void on_protection_begin(Thread& thread, uint64_t before);
void on_protection_end(Thread& thread);

void on_ring_start(Thread& thread);
void on_ring_end(Thread& thread, uint32_t words);  // Before those words are drained.

// A region, value or marker has a new site, and the thread has settled there.
void on_new_markup(Thread& thread, const Call& call, bool is_region);

// A frame of this inlined function was found to be gone, though its exit hook never ran.
void on_missed_exit(uintptr_t function);

}  // namespace upcall
}  // namespace ticktree::runtime
