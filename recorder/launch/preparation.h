// What `run` and `attach` both do before a recording: claim the trace's name, and put the options
// into the variables and files that the runtime reads.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "callgraph/replay/recording.h"
#include "recorder/launch/raw_folder.h"
#include "recorder/options/recording_options.h"
#include "symbolizer/module.h"

namespace ticktree::recorder {

// "app.ticks" with "7" gives "app.7.ticks".
std::filesystem::path tagged(const std::filesystem::path& trace, const std::string& tag);

// An empty raw folder for this trace, or for a name like it if that is in use. What an interrupted
// recording left there is sealed first.
RawFolder claim_trace(const std::filesystem::path& trace, const symbolizer::SearchPaths& search,
                      const Notify& notify, const callgraph::Progress& progress);

// Writes the files into `folder`, which the program knows as `seen_as`. `modules` are the program's
// files, for the plan; with none, there is no plan.
std::map<std::string, std::string> prepare_variables(
    const RecordingOptions& options, const RawFolder& folder, const std::filesystem::path& seen_as,
    const std::vector<std::filesystem::path>& modules, const symbolizer::SearchPaths& search,
    const Notify& notify);

}  // namespace ticktree::recorder
