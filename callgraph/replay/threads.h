// Which thread a stream belongs to, and which of a recording's threads a query selects.
#pragma once

#include <optional>

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

// Its id and name, from the last chunk that has them.
ThreadInfo identify_thread(const LoadedProcess& process, std::uint32_t stream);

// Throws, with what there is to choose from, if the query selects no process or no thread.
void check_filters(const Recording& recording, const Query& query);

// When the last process ends. It stops looking once one reaches `far_enough`.
Nanoseconds end_of(const Recording& recording, Nanoseconds far_enough = INT64_MAX);

}  // namespace ticktree::callgraph
