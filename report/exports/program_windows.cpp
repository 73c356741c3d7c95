#include "report/exports/program_windows.h"

#include <sstream>

#include "report/exports/program.h"

namespace ticktree::report {
namespace windows {
namespace {

namespace fs = std::filesystem;

// So that the C runtime splits it back into the same words.
std::wstring command_line(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) {
    const bool is_plain = !word.empty() && word.find_first_of(" \t\"") == std::string::npos;
    std::string quoted = "\"";
    std::size_t backslashes = 0;
    for (const char letter : word) {
      if (letter == '"') quoted.append(backslashes + 1, '\\');
      backslashes = letter == '\\' ? backslashes + 1 : 0;
      quoted += letter;
    }
    line += (line.empty() ? "" : " ") + (is_plain ? word : quoted.append(backslashes, '\\') + '"');
  }
  return wide(line);
}

}  // namespace

Handle owned(HANDLE handle) {
  return handle && handle != INVALID_HANDLE_VALUE ? Handle(handle, CloseHandle) : nullptr;
}

std::wstring wide(const std::string& text) {
  std::wstring result(text.size(), 0);
  const int size = static_cast<int>(text.size());
  result.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size));
  return result;
}

std::string narrow(std::wstring_view text) {
  std::string result(3 * text.size(), 0);
  const int size = static_cast<int>(text.size());
  result.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), size, result.data(), 3 * size, nullptr,
                                    nullptr));
  return result;
}

fs::path search(const std::string& name, bool looks_here_first) {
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

Child start_suspended(const fs::path& program, const std::vector<std::string>& command,
                      const std::array<HANDLE, 3>& streams) {
  STARTUPINFOW startup = {.cb = sizeof startup,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = streams[0],
                          .hStdOutput = streams[1],
                          .hStdError = streams[2]};
  PROCESS_INFORMATION child;
  if (program.empty() ||
      !CreateProcessW(program.c_str(), command_line(command).data(), nullptr, nullptr, TRUE,
                      CREATE_SUSPENDED, nullptr, nullptr, &startup, &child))
    return {};
  return {owned(child.hProcess), owned(child.hThread)};
}

std::optional<std::string> output_of(const fs::path& program,
                                     const std::vector<std::string>& command) {
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, nullptr, TRUE};
  const Handle nothing =
      owned(CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                        &inherited, OPEN_EXISTING, 0, nullptr));
  HANDLE from = nullptr;
  HANDLE to = nullptr;
  if (!CreatePipe(&from, &to, &inherited, 0)) return std::nullopt;
  const Handle pipe = owned(from);
  const Child child =
      start_suspended(program, command, {nothing.get(), owned(to).get(), nothing.get()});
  if (!child.process) return std::nullopt;
  ResumeThread(child.thread.get());
  std::string output;
  std::array<char, 4096> buffer{};
  for (DWORD size = 0; ReadFile(from, buffer.data(), buffer.size(), &size, nullptr);)
    output.append(buffer.data(), size);
  return output;
}

}  // namespace windows

std::optional<std::vector<std::string>> output_of(std::vector<std::string> arguments) {
  const auto output = windows::output_of(windows::search(arguments[0], false), arguments);
  if (!output) return std::nullopt;
  std::vector<std::string> lines;
  std::istringstream in(*output);
  for (std::string line; std::getline(in, line); lines.push_back(line)) {
    if (line.ends_with('\r')) line.pop_back();
  }
  return lines;
}

}  // namespace ticktree::report
