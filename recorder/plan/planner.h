// Resolves the names in rules to addresses before the program starts: see trace/format/plan.h.
#pragma once

#include <filesystem>
#include <string>

#include "recorder/options/recording_options.h"
#include "symbolizer/module.h"

namespace ticktree::recorder {

// Covers the program and the instrumented libraries that it needs. Throws if --keep-slowest or
// --args names nothing in them.
std::string make_plan(const RecordingOptions& options, const std::filesystem::path& program,
                      const symbolizer::SearchPaths& search, const Notify& notify);

}  // namespace ticktree::recorder
