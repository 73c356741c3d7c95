#include "platform/environment.h"

#include "platform/windows/win32.h"
// These need windows.h first.
#include <fcntl.h>
#include <io.h>
#include <shellapi.h>

#include <cstdio>

namespace ticktree::platform {

namespace fs = std::filesystem;

std::vector<std::string> start_up(int /*argc*/, char** /*argv*/) {
  // Reports are UTF-8 or binary, and go out as they are.
  _setmode(_fileno(stdout), _O_BINARY);
  static const UINT code_page = GetConsoleOutputCP();
  if (SetConsoleOutputCP(CP_UTF8)) std::atexit([] { SetConsoleOutputCP(code_page); });
  for (const DWORD stream : {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    if (DWORD mode = 0; GetConsoleMode(GetStdHandle(stream), &mode))
      SetConsoleMode(GetStdHandle(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  int count = 0;
  wchar_t** const words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> arguments;
  for (int i = 1; i < count; ++i) arguments.push_back(narrow(words[i]));
  LocalFree(words);
  return arguments;
}

fs::path own_path() {
  std::wstring path(kLongestPath, 0);
  path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
  return path;
}

std::string host_name() { return variable("COMPUTERNAME").value_or(""); }

std::optional<std::string> variable(const std::string& name) {
  std::wstring value(kLongestPath, 0);
  value.resize(GetEnvironmentVariableW(wide(name).c_str(), value.data(), kLongestPath));
  return value.empty() ? std::nullopt : std::optional(narrow(value));
}

std::optional<std::size_t> terminal_width(bool is_error) {
  CONSOLE_SCREEN_BUFFER_INFO screen;
  if (!GetConsoleScreenBufferInfo(GetStdHandle(is_error ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE),
                                  &screen))
    return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

fs::path find_program(const std::string& name) { return search_path(name, true); }

}  // namespace ticktree::platform
