// Where this copy of Ticktree has its runtime: found from the command's own place, so that an
// installation can be moved.
#pragma once

#include <filesystem>

#include "toolchain/driver/invocation.h"
#include "trace/format/recording_options.h"

namespace ticktree::recorder {

toolchain::InstallationPaths installation();

// Throws if it is not there.
std::filesystem::path runtime_library(
    format::RecordingOption::Library library = format::RecordingOption::kCore);

}  // namespace ticktree::recorder
