// With --waits: how long a thread was off its processor, and why.
//
// Any such stretch is longer than an event's time bits reach, so the next event leaves the hot path
// anyway. It finds the thread out of order, and records the stretch before the event: it belongs to
// the call that is still on top. With the kernel's records that takes no system call, which matters
// because a thread that has just woken up often holds a lock.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

#ifdef TICKTREE_HAS_FOREIGN_CALLS

// These three may be called anywhere, if the watch is on.
bool try_record_off_cpu(Thread& thread);  // False if that needs protection.
bool may_have_been_off_cpu(const Thread& thread);
uint64_t switch_position(const Thread& thread);

// The rest is protected.

void open_cpu_watch(Thread& thread);
// Up to the position that the thread had when it went protected.
void record_off_cpu(Thread& thread, uint64_t position);
// What has happened since then was the runtime's doing.
void restart_cpu_watch(Thread& thread);

#else

inline bool may_have_been_off_cpu(const Thread& /*thread*/) { return false; }
inline bool try_record_off_cpu(Thread& /*thread*/) { return false; }
inline uint64_t switch_position(const Thread& /*thread*/) { return 0; }
inline void open_cpu_watch(Thread& /*thread*/) {}
inline void record_off_cpu(Thread& /*thread*/, uint64_t /*position*/) {}
inline void restart_cpu_watch(Thread& /*thread*/) {}

#endif

}  // namespace ticktree::runtime
