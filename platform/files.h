// The work on files that std::filesystem does not cover.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace ticktree::platform {

// The lock is held until it is dropped or the process ends. It is null if another process holds it,
// and null with `error` set if the folder cannot be opened.
std::shared_ptr<void> try_lock_folder(const std::filesystem::path& folder, std::error_code& error);

// The files that arguments stand for, where the shell leaves `*` to the program.
std::vector<std::filesystem::path> expand_wildcards(const std::vector<std::string>& patterns);

// The files that start with `magic`, and whose start a process or one of its descendants has mapped
// for writing.
std::vector<std::filesystem::path> files_mapped_by(std::uint32_t pid, std::string_view magic);

}  // namespace ticktree::platform
