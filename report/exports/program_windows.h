// Starting programs on Windows, for program.h and for the commands. Narrow text is UTF-8.
#pragma once

#include <windows.h>

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ticktree::report::windows {

constexpr DWORD kLongestPath = 32768;

using Handle = std::shared_ptr<void>;
Handle owned(HANDLE handle);  // Null if it is not valid.

std::wstring wide(const std::string& text);
std::string narrow(std::wstring_view text);

// On PATH, with .exe if it has no extension. Empty if there is none.
std::filesystem::path search(const std::string& name, bool looks_here_first);

struct Child {
  Handle process;  // Null if it could not be started.
  Handle thread;
};

// `streams` are the standard input, output and error.
Child start_suspended(const std::filesystem::path& program, const std::vector<std::string>& command,
                      const std::array<HANDLE, 3>& streams);

// Nothing if it cannot be started.
std::optional<std::string> output_of(const std::filesystem::path& program,
                                     const std::vector<std::string>& command);

}  // namespace ticktree::report::windows
