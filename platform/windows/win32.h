// Win32's handles and wide text, as the files of this folder use them.
#pragma once

#include <windows.h>

#include <filesystem>
#include <memory>
#include <string>

namespace ticktree::platform {

constexpr DWORD kLongestPath = 32768;

using Handle = std::shared_ptr<void>;
Handle owned(HANDLE handle);  // Null if it is not valid.

std::wstring wide(const std::string& utf8);
std::string narrow(std::wstring_view utf16);

// A program on PATH, with .exe if it has no extension. Empty if there is none.
std::filesystem::path search_path(const std::string& name, bool looks_here_first);

}  // namespace ticktree::platform
