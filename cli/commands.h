// The list of commands.
#pragma once

#include "cli/common/command.h"

namespace ticktree::cli {

// In the order of --help.
std::vector<std::unique_ptr<Command>> all_commands();

}  // namespace ticktree::cli
