// Finds a thread's markers without replaying its calls: from the index in a sealed trace, or else
// by decoding only the chunks that hold one.
#pragma once

#include <functional>
#include <vector>

#include "callgraph/replay/loaded_process.h"
#include "callgraph/replay/stream_reader.h"
#include "trace/marker_index.h"

namespace ticktree::callgraph {

bool has_markers(const LoadedProcess& process);

void append_markers(const Events& events, std::uint32_t site_count,
                    std::vector<trace::TimedMarker>& markers);

// In order, and only those within the query's window.
void for_each_marker(const LoadedProcess& process, std::uint32_t stream,
                     const std::function<void(const trace::TimedMarker&)>& visit);

}  // namespace ticktree::callgraph
