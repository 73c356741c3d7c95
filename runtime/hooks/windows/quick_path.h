// The common case of _penter and _pexit on x64, which is in assembly so that it saves only the
// registers that it uses. It does what hook.h does, and leaves all else to the full stubs.
#pragma once

#include "runtime/arch/frame_rule.h"

namespace ticktree::runtime {

#ifdef _WIN64
// For the entry hook that returns to `pc`. Once recording has started.
void open_quick_path(uintptr_t pc, const FrameRule& rule);
void close_quick_path(uintptr_t start, uintptr_t end);
#else
inline void close_quick_path(uintptr_t /*start*/, uintptr_t /*end*/) {}
#endif

}  // namespace ticktree::runtime
