// The program's side of trace/format/sample_board.h, beyond what sampling.h declares.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

#ifdef _WIN64

// From just before the calling thread goes protected until it has left.
void mark_protected(bool is_protected);

bool has_unread_samples();  // Of the calling thread. Anywhere.
// Turns the calling thread's samples into events. Protected, and before its shadow stack changes.
void read_inbox();
// The same for the threads that Windows has ended along with the process.
void read_abandoned_inboxes();

// Once a module can no longer be found, and before it is unmapped: waits for those who had found
// it.
void await_inbox_readers();

// Keeps the command from suspending a thread of ours, or lets it again. Anywhere.
void spare_thread(uint32_t id, bool is_spared);

#else

inline void mark_protected(bool /*is_protected*/) {}
inline bool has_unread_samples() { return false; }
inline void read_inbox() {}
inline void read_abandoned_inboxes() {}
inline void await_inbox_readers() {}
inline void spare_thread(uint32_t /*id*/, bool /*is_spared*/) {}

#endif

}  // namespace ticktree::runtime
