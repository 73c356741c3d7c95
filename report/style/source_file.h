// Source files as they are on disk now, which may not be as they were built.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ticktree::report {

// Empty if the file cannot be read.
std::vector<std::string> read_lines(const std::filesystem::path& path);

bool is_newer(const std::filesystem::path& path, std::uint64_t unix_ns);

}  // namespace ticktree::report
