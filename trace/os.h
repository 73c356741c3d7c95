// What reading and sealing traces needs from the operating system.
#pragma once

#include <cstdint>
#include <filesystem>

namespace ticktree::trace {

// Whether a process that records to this raw file, or one forked from it, is still alive.
bool is_in_use(const std::filesystem::path& path);

// Creates an empty file that no more people can read than can read `model`. A failure shows when
// the file is opened for writing.
void create_as_private_as(const std::filesystem::path& path, const std::filesystem::path& model);

std::uint32_t own_process_id();

}  // namespace ticktree::trace
