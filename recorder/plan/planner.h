// Resolves the names in rules to addresses before the program starts: see trace/format/plan.h.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "recorder/options/recording_options.h"
#include "symbolizer/module.h"

namespace ticktree::recorder {

// Covers those of a program's files that are instrumented. Throws if --keep-slowest or --args names
// nothing in them.
std::string make_plan(const RecordingOptions& options,
                      const std::vector<std::filesystem::path>& modules,
                      const symbolizer::SearchPaths& search, const Notify& notify);

}  // namespace ticktree::recorder
