// The groups of options that several commands have.
#pragma once

#include "cli/common/command.h"
#include "recorder/options/recording_options.h"
#include "symbolizer/module.h"

namespace ticktree::cli {

// Includes the rules.
void declare_recording(Options& options, recorder::RecordingOptions& recording);
// Collector rules are the same while recording and while reading.
void declare_rules(Options& options, callgraph::Rules& rules);
void declare_search_paths(Options& options, symbolizer::SearchPaths& search);

}  // namespace ticktree::cli
