// Which thread a stream belongs to, and which of a recording's threads a query selects.
#pragma once

#include <optional>

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

// Its id and name, from the last chunk that has them.
ThreadInfo identify_thread(const LoadedProcess& process, std::uint32_t stream);

// Throws, with what there is to choose from, if the query selects no process or no thread.
void check_filters(const Recording& recording, const Query& query);

// When the recording ends, if that is before the query's window opens.
std::optional<Nanoseconds> end_before_window(const Recording& recording, const Query& query);

}  // namespace ticktree::callgraph
