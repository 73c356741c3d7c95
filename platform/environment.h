// This process's surroundings: its arguments, variables, terminal and host. Text is UTF-8.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ticktree::platform {

#ifdef _WIN32
constexpr bool kIsWindows = true;
#else
constexpr bool kIsWindows = false;
#endif

// Call it first. Returns the arguments after the program's name.
std::vector<std::string> start_up(int argc, char** argv);

std::filesystem::path own_path();
std::string host_name();
std::optional<std::string> variable(const std::string& name);  // Empty counts as unset.

// The width of the terminal that the standard output or error is, if it is one.
std::optional<std::size_t> terminal_width(bool is_error);

// The program as a shell would find it; empty if it would not.
std::filesystem::path find_program(const std::string& name);

}  // namespace ticktree::platform
