#include <windows.h>
// These need windows.h first.
#include <fcntl.h>
#include <fmt/core.h>
#include <io.h>
#include <psapi.h>
#include <shellapi.h>
#include <tlhelp32.h>

#include <array>
#include <chrono>
#include <fstream>
#include <set>

#include "cli/compiler_host.h"
#include "cli/os.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace os {
namespace {

namespace fs = std::filesystem;

constexpr DWORD kLongestPath = 32768;

using Handle = std::shared_ptr<void>;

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

// `streams` are the standard input, output and error. Null if it cannot be started.
Handle start(const std::vector<std::string>& command, const std::array<HANDLE, 3>& streams) {
  STARTUPINFOW startup = {.cb = sizeof startup,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = streams[0],
                          .hStdOutput = streams[1],
                          .hStdError = streams[2]};
  PROCESS_INFORMATION child;
  const fs::path program = find_program(command[0]);
  if (program.empty() || !CreateProcessW(program.c_str(), command_line(command).data(), nullptr,
                                         nullptr, TRUE, 0, nullptr, nullptr, &startup, &child))
    return nullptr;
  CloseHandle(child.hThread);
  return owned(child.hProcess);
}

// From "\Device\HarddiskVolume1\a" to "C:\a".
fs::path with_drive(const std::wstring& path) {
  if (path.starts_with(L"\\??\\")) return path.substr(4);
  for (std::wstring drive = L"A:"; drive[0] <= L'Z'; ++drive[0]) {
    std::array<wchar_t, MAX_PATH> device{};
    if (QueryDosDeviceW(drive.c_str(), device.data(), MAX_PATH) &&
        path.starts_with(device.data() + std::wstring(L"\\")))
      return drive + path.substr(wcslen(device.data()));
  }
  return L"\\\\?\\GLOBALROOT" + path;
}

void add_traces(DWORD pid, std::set<fs::path>& traces) {
  const Handle process =
      owned(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, pid));
  std::wstring name(kLongestPath, 0);
  MEMORY_BASIC_INFORMATION region;
  for (char* at = nullptr; process && VirtualQueryEx(process.get(), at, &region, sizeof region);
       at += region.RegionSize) {
    std::array<char, 8> magic{};
    if (region.Type == MEM_MAPPED && region.Protect == PAGE_READWRITE &&
        ReadProcessMemory(process.get(), at, magic.data(), magic.size(), nullptr) &&
        std::string_view(magic.data(), magic.size()) == "TICKTREE" &&
        GetMappedFileNameW(process.get(), at, name.data(), kLongestPath))
      traces.insert(with_drive(name.c_str()));
  }
}

std::string output_of(const std::vector<std::string>& command) {
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, nullptr, TRUE};
  const Handle nothing = owned(
      CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, 0, &inherited, OPEN_EXISTING, 0, nullptr));
  HANDLE from = nullptr;
  HANDLE to = nullptr;
  if (!CreatePipe(&from, &to, &inherited, 0)) return {};
  const Handle pipe = owned(from);
  start(command, {nothing.get(), owned(to).get(), nothing.get()});
  std::string output;
  std::array<char, 4096> buffer{};
  for (DWORD size = 0; ReadFile(from, buffer.data(), 4096, &size, nullptr);)
    output.append(buffer.data(), size);
  return output;
}

std::optional<std::string> read_file(const std::string& path) {
  std::error_code error;
  if (!fs::is_regular_file(wide(path), error)) return std::nullopt;
  std::ifstream file(fs::path(wide(path)), std::ios::binary);
  if (!file) return std::nullopt;
  return std::string(std::istreambuf_iterator<char>(file), {});
}

}  // namespace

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

fs::path find_program(const std::string& name) {
  const std::wstring folders = wide(".;" + variable("PATH").value_or(""));
  std::wstring path(kLongestPath, 0);
  path.resize(SearchPathW(folders.c_str(), wide(name).c_str(), L".exe", kLongestPath, path.data(),
                          nullptr));
  return path;
}

void replace_process(const std::vector<std::string>& command) {
  std::exit(run_and_wait(command, {}).status);
}

Outcome run_and_wait(const std::vector<std::string>& command,
                     const std::map<std::string, std::string>& variables) {
  std::map<std::string, std::string> before;
  const auto set = [](const std::string& name, const std::string& value) {
    SetEnvironmentVariableW(wide(name).c_str(), value.empty() ? nullptr : wide(value).c_str());
  };
  for (const auto& [name, value] : variables) {
    before[name] = variable(name).value_or("");
    set(name, value);
  }
  const Handle child =
      start(command, {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                      GetStdHandle(STD_ERROR_HANDLE)});
  for (const auto& [name, value] : before) set(name, value);
  if (!child && find_program(command[0]).empty())
    throw Error(fmt::format("cannot run {}: it is not in this folder or on PATH.", command[0]),
                127);
  if (!child) throw Error(fmt::format("cannot run {}: it is not a program.", command[0]), 126);

  // The console gives Ctrl+C to the program too.
  const PHANDLER_ROUTINE outlive = [](DWORD) -> BOOL { return TRUE; };
  SetConsoleCtrlHandler(outlive, TRUE);
  WaitForSingleObject(child.get(), INFINITE);
  SetConsoleCtrlHandler(outlive, FALSE);
  DWORD status = 0;
  GetExitCodeProcess(child.get(), &status);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {GetProcessId(child.get()), static_cast<int>(status),
          status >> 28 == 0xC ? fmt::format("exception {:#X}", status) : "",
          static_cast<std::uint64_t>(std::chrono::nanoseconds(now).count())};
}

// Windows has no preloading. A program that is linked with the runtime finds it on PATH.
void add_preloads(const std::vector<fs::path>& libraries,
                  std::map<std::string, std::string>& variables) {
  for (const fs::path& library : libraries)
    variables["PATH"] =
        narrow(library.parent_path().native()) + ";" + variable("PATH").value_or("");
}

std::shared_ptr<void> try_lock_folder(const fs::path& folder) {
  // Whoever only lists or removes the folder does not ask to write.
  return owned(CreateFileW(folder.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                           nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

std::vector<fs::path> traces_of(std::uint32_t pid) {
  std::multimap<DWORD, DWORD> children;
  const Handle all = owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry = {.dwSize = sizeof entry};
  for (BOOL more = Process32FirstW(all.get(), &entry); more;
       more = Process32NextW(all.get(), &entry))
    children.emplace(entry.th32ParentProcessID, entry.th32ProcessID);
  std::set<fs::path> traces;
  for (std::vector<DWORD> pending = {pid}; !pending.empty();) {
    const DWORD next = pending.back();
    pending.pop_back();
    add_traces(next, traces);
    for (auto [child, end] = children.equal_range(next); child != end; ++child)
      pending.push_back(child->second);
    children.erase(next);  // Reused ids can make a circle.
  }
  return {traces.begin(), traces.end()};
}

}  // namespace os

CompilerHost system_compiler_host() { return {os::output_of, os::read_file}; }

}  // namespace ticktree::cli
