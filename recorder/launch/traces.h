// Finding the traces that a command means, and sealing those that no `run` has.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "callgraph/replay/recording.h"
#include "recorder/options/notify.h"

namespace ticktree::recorder {

// In the current folder. It may be the raw folder of a run that is going on or was cut short.
std::filesystem::path newest_trace();

// The named traces, or else the newest. A trace that its run has not sealed is read from that run's
// raw folder, and the user is told.
std::vector<std::filesystem::path> find_traces(const std::vector<std::string>& names,
                                               const Notify& notify);

// The raw traces that a process and its descendants are writing.
std::vector<std::filesystem::path> recorded_by(std::uint32_t pid);
// The same, but it throws if there is none.
std::vector<std::filesystem::path> traces_of_process(std::uint32_t pid);

// Seals a raw trace in place, or a run's raw folder into its trace. Returns the sealed trace.
std::filesystem::path seal_in_place(std::filesystem::path raw, const callgraph::Resolver& resolver,
                                    const callgraph::Progress& progress);

}  // namespace ticktree::recorder
