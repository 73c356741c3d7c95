#include <windows.h>
// These need windows.h first.
#include <fcntl.h>
#include <fmt/format.h>
#include <io.h>
#include <psapi.h>
#include <shellapi.h>
#include <tlhelp32.h>

#include <array>
#include <chrono>
#include <fstream>
#include <set>

#include "cli/compiler_host.h"
#include "cli/console.h"
#include "cli/os.h"
#include "report/exports/program_windows.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace os {
namespace {

namespace fs = std::filesystem;

using namespace report::windows;  // NOLINT(google-build-using-namespace)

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

// Has the program load the runtime once its own libraries are ready, and before it starts. By name
// alone, so that a program that is linked with the runtime does not get a second copy.
bool load_runtime_into(const Child& child) {
  constexpr wchar_t kName[] = L"ticktree.dll";
  BOOL is_32_bit = FALSE;
  if (!IsWow64Process(child.process.get(), &is_32_bit) || is_32_bit) return false;
  void* const name =
      VirtualAllocEx(child.process.get(), nullptr, sizeof kName, MEM_COMMIT, PAGE_READWRITE);
  // The system's libraries have one address in all processes.
  const auto load = reinterpret_cast<void (*)()>(
      GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW"));
  return name && WriteProcessMemory(child.process.get(), name, kName, sizeof kName, nullptr) &&
         QueueUserAPC(reinterpret_cast<PAPCFUNC>(load), child.thread.get(),
                      reinterpret_cast<ULONG_PTR>(name));
}

std::string describe_crash(DWORD status) {
  static const std::map<DWORD, const char*> names = {
      {0xC0000005, "access violation"},
      {0xC000001D, "illegal instruction"},
      {0xC000007B, "a DLL is built for another processor"},
      {0xC0000094, "division by zero"},
      {0xC00000FD, "stack overflow"},
      {0xC0000135, "a DLL was not found"},
      {0xC000013A, "Ctrl+C"},
      {0xC0000374, "heap corruption"},
      {0xC0000409, "abort, or a failed security check"}};
  if (status >> 28 != 0xC) return "";
  const auto name = names.find(status);
  return fmt::format("status 0x{:X}", status) +
         (name == names.end() ? "" : fmt::format(" ({})", name->second));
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

fs::path find_program(const std::string& name) { return search(name, true); }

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
  const fs::path program = find_program(command[0]);
  const Child started =
      start_suspended(program, command,
                      {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                       GetStdHandle(STD_ERROR_HANDLE)});
  // These work on a program that was not rebuilt.
  const bool needs_runtime =
      variable("TICKTREE_RAW_FOLDER") &&
      (variable("TICKTREE_IMPORTS") || variable("TICKTREE_EXPORTS") || variable("TICKTREE_MEMORY"));
  for (const auto& [name, value] : before) set(name, value);
  const Handle& child = started.process;
  if (program.empty())
    throw Error(fmt::format("cannot run {}: it is not in this folder or on PATH.", command[0]),
                127);
  if (!child) throw Error(fmt::format("cannot run {}: it is not a program.", command[0]), 126);
  if (needs_runtime && !load_runtime_into(started))
    tell(
        fmt::format("{} is recorded only if it is linked with the runtime, which could not be "
                    "loaded into it.",
                    command[0]));
  ResumeThread(started.thread.get());

  // The console gives Ctrl+C to the program too.
  const PHANDLER_ROUTINE outlive = [](DWORD) -> BOOL { return TRUE; };
  SetConsoleCtrlHandler(outlive, TRUE);
  WaitForSingleObject(child.get(), INFINITE);
  SetConsoleCtrlHandler(outlive, FALSE);
  DWORD status = 0;
  GetExitCodeProcess(child.get(), &status);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {GetProcessId(child.get()), static_cast<int>(status), describe_crash(status),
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
  // Beside the folder, which could not be removed with an open file in it.
  return owned(CreateFileW((fs::path(folder) += ".lock").c_str(), GENERIC_WRITE, 0, nullptr,
                           OPEN_ALWAYS, FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE,
                           nullptr));
}

std::vector<fs::path> expand_wildcards(const std::vector<std::string>& patterns) {
  std::vector<fs::path> files;
  for (const std::string& pattern : patterns) {
    const fs::path given = wide(pattern);
    std::set<fs::path> matches;
    WIN32_FIND_DATAW found;
    const HANDLE search = pattern.find_first_of("*?") == std::string::npos
                              ? INVALID_HANDLE_VALUE
                              : FindFirstFileW(given.c_str(), &found);
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileW(search, &found)) {
      if (found.cFileName[0] != L'.') matches.insert(given.parent_path() / found.cFileName);
    }
    if (search != INVALID_HANDLE_VALUE) FindClose(search);
    if (matches.empty()) matches.insert(given);
    files.insert(files.end(), matches.begin(), matches.end());
  }
  return files;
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

CompilerHost system_compiler_host() {
  return {[](const std::vector<std::string>& command) {
            return report::windows::output_of(os::find_program(command[0]), command).value_or("");
          },
          os::read_file};
}

}  // namespace ticktree::cli
