// Where this copy of Ticktree has its runtime: found from the command's own place, so that an
// installation can be moved.
#pragma once

#include <filesystem>

#include "cli/compiler_command.h"

namespace ticktree::cli {

InstallationPaths installation();

// Throws if it is not there.
std::filesystem::path shared_runtime();
std::filesystem::path heap_library();
std::filesystem::path waits_library();
std::filesystem::path imports_library();

}  // namespace ticktree::cli
