// Optional outside programs: Graphviz and objdump.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ticktree::report {

// The lines that a program prints, or nothing if it cannot be started. No shell is involved.
std::optional<std::vector<std::string>> output_of(const std::vector<std::string>& arguments);

}  // namespace ticktree::report
