// All that the commands ask of the operating system.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ticktree::cli::os {

#ifdef _WIN32
constexpr bool kIsWindows = true;
#else
constexpr bool kIsWindows = false;
#endif

// Returns the arguments after the program's name, as UTF-8.
std::vector<std::string> start_up(int argc, char** argv);

std::filesystem::path own_path();
std::string host_name();
std::optional<std::string> variable(const std::string& name);  // Empty counts as unset.

// The width of the terminal that the standard output or error is, if it is one.
std::optional<std::size_t> terminal_width(bool is_error);

// As a shell would find it; empty if it would not.
std::filesystem::path find_program(const std::string& name);

// Becomes the command, or ends with its status.
[[noreturn]] void replace_process(const std::vector<std::string>& command);

struct Outcome {
  std::uint32_t pid = 0;
  int status = 0;      // 128 + signal, if one ended it.
  std::string signal;  // That signal's name.
  std::uint64_t unix_ns = 0;
};

// Runs the command with these variables changed; an empty value removes one. Until it ends, the
// signals that would end us are its to handle. Throws if it cannot be started.
Outcome run_and_wait(const std::vector<std::string>& command,
                     const std::map<std::string, std::string>& variables);

// Adds to `variables` what has the loader put these libraries into the program.
void add_preloads(const std::vector<std::filesystem::path>& libraries,
                  std::map<std::string, std::string>& variables);

// Held until it is dropped or the process ends. Null if another process holds it.
std::shared_ptr<void> try_lock_folder(const std::filesystem::path& folder);

// The files that arguments stand for, where the shell leaves `*` to the program.
std::vector<std::filesystem::path> expand_wildcards(const std::vector<std::string>& patterns);

// The raw traces that a process and its descendants are writing.
std::vector<std::filesystem::path> traces_of(std::uint32_t pid);

}  // namespace ticktree::cli::os
