// Records the arguments and results that --args asks for, on x86-64.
//
// Where the plan has captures, a hook's assembly looks its return address up in a filter. If it is
// there, the hook saves the program's registers and comes to arguments.cpp in place of hooks.cpp.
#pragma once

#include "runtime/features/arguments/captures.h"

namespace ticktree::runtime {

// For the import trampoline, whose saved frame pointer is at `frame`: the first just after the
// entry, and the second just before the exit. `call` is that of its hook.
void record_import_arguments(const Foreign& foreign, const uintptr_t* frame, const Call& call);
void record_import_result(const Foreign& foreign, const uintptr_t* frame, const Call& call);

}  // namespace ticktree::runtime
