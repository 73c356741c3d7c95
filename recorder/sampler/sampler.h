// Samples the processes of a run from outside; see trace/format/sample_board.h.
#pragma once

#include <memory>

#include "platform/process.h"

namespace ticktree::recorder {

#ifdef _WIN32
// Samples what `launch` starts, for as long as the result lives. If it cannot, the runtime says so.
std::shared_ptr<void> start_sampler(platform::Launch& launch);
#else
// The runtime samples itself.
inline std::shared_ptr<void> start_sampler(platform::Launch& /*launch*/) { return nullptr; }
#endif

}  // namespace ticktree::recorder
