// The checks of `ticktree doctor`. Each returns what it found, or throws the cause and the fix.
#pragma once

#include <string>
#include <vector>

namespace ticktree::recorder {

std::string check_installed_files();

// Records, seals and replays `probe_command`, which has to call run_probe().
std::string check_recording(const std::vector<std::string>& probe_command);

// Reads a user's program, without running it.
std::string check_program(const std::string& program);

}  // namespace ticktree::recorder
