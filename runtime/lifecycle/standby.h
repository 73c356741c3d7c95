// Takes a process between standby and recording, any number of times. Protected.
#pragma once

#include "runtime/base/state.h"

namespace ticktree::runtime {

#ifdef TICKTREE_HAS_STANDBY

// At load. Returns why that is not possible, or null.
const char* enter_standby();

// As an attached process opens its trace, and before any thread records.
void begin_attachment();
void end_attachment();  // Before the trace is finished.

// For a forked child of an attached process. False if nobody wants it recorded: it then goes back
// to standby, as soon as the caller has no Presence.
bool keep_attachment();

#else

inline const char* enter_standby() { return "`attach` needs glibc on x86-64 Linux"; }
inline void begin_attachment() {}
inline void end_attachment() {}
inline bool keep_attachment() { return false; }

#endif

}  // namespace ticktree::runtime
