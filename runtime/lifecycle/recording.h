// The steps by which a recording starts and ends. Protected.
#pragma once

#include "runtime/base/state.h"

namespace ticktree::runtime {

// These four are under the start lock.

// Reads the settings for a first recording. Returns kOff or kStandby if none is wanted.
Silence prepare_recording();
bool has_parents_recording();  // While none has been started here: whether this is a forked child.
bool open_trace();             // False if memory ran out.
void open_gate(HookShape shape);

// Calibrates again when bare hooks first show.
void note_hook_shape(HookShape shape);

// Writes out all that is not in the trace yet, and marks its end.
void finish_trace();

}  // namespace ticktree::runtime
