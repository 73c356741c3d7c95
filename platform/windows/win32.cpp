#include "platform/windows/win32.h"

namespace ticktree::platform {

namespace fs = std::filesystem;

Handle owned(HANDLE handle) {
  return handle && handle != INVALID_HANDLE_VALUE ? Handle(handle, CloseHandle) : nullptr;
}

std::wstring wide(const std::string& utf8) {
  std::wstring result(utf8.size(), 0);
  const int size = static_cast<int>(utf8.size());
  result.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, result.data(), size));
  return result;
}

std::string narrow(std::wstring_view utf16) {
  std::string result(3 * utf16.size(), 0);
  const int size = static_cast<int>(utf16.size());
  result.resize(WideCharToMultiByte(CP_UTF8, 0, utf16.data(), size, result.data(), 3 * size,
                                    nullptr, nullptr));
  return result;
}

fs::path search_path(const std::string& name, bool looks_here_first) {
  std::wstring folders(kLongestPath, 0);
  folders.resize(GetEnvironmentVariableW(L"PATH", folders.data(), kLongestPath));
  if (looks_here_first) folders.insert(0, L".;");
  // Windows would take the ".2" of "gcc-13.2" for an extension.
  for (const std::wstring& file : {wide(name + ".exe"), wide(name)}) {
    std::wstring path(kLongestPath, 0);
    path.resize(
        SearchPathW(folders.c_str(), file.c_str(), nullptr, kLongestPath, path.data(), nullptr));
    if (std::error_code error; fs::is_regular_file(path, error)) return path;
  }
  return {};
}

}  // namespace ticktree::platform
