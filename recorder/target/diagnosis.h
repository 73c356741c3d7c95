// Says from a program's file why it would record nothing.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "symbolizer/objects/linkage.h"

namespace ticktree::recorder {

// The program, and then the libraries that it needs and that can be found.
std::vector<std::filesystem::path> modules_of(const std::filesystem::path& program);

bool calls_hooks(const symbolizer::Linkage& module);
bool calls_markup(const symbolizer::Linkage& module);

// False for a program of another processor or C library, whose loader would refuse our runtime.
bool takes_our_runtime(const std::filesystem::path& program);

// The cause, and on a second line the fix. Nothing if all looks well.
std::optional<std::string> find_obstacle(const std::string& program);

}  // namespace ticktree::recorder
