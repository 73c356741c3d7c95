#include "platform/process.h"

#include <fmt/format.h>

#include <array>
#include <chrono>

#include "platform/environment.h"
#include "platform/windows/win32.h"
#include "trace/error.h"

namespace ticktree::platform {
namespace {

namespace fs = std::filesystem;

struct Child {
  Handle process;  // Null if it could not be started.
  Handle thread;
};

// Quotes the words so that the C runtime splits them back the same. Win32 has only the inverse.
std::wstring command_line(const Command& command) {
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

// `streams` are the standard input, output and error.
Child start_suspended(const fs::path& program, const Command& command,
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

// Has the program load a library once its own are ready, and before it starts. By name alone, so
// that a program that is linked with the library does not get a second copy.
bool inject(const fs::path& library, const Child& child) {
  const std::wstring name = library.filename().native();
  const SIZE_T size = (name.size() + 1) * sizeof(wchar_t);
  BOOL is_32_bit = FALSE;
  if (!IsWow64Process(child.process.get(), &is_32_bit) || is_32_bit) return false;
  void* const copy = VirtualAllocEx(child.process.get(), nullptr, size, MEM_COMMIT, PAGE_READWRITE);
  // The system's libraries have one address in all processes.
  const auto load = reinterpret_cast<void (*)()>(
      GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW"));
  return copy && WriteProcessMemory(child.process.get(), copy, name.c_str(), size, nullptr) &&
         QueueUserAPC(reinterpret_cast<PAPCFUNC>(load), child.thread.get(),
                      reinterpret_cast<ULONG_PTR>(copy));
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

// The child inherits our variables, so they are changed for a moment.
Child start_with_variables(const fs::path& program, const Launch& launch) {
  std::map<std::string, std::string> variables = launch.variables;
  for (const fs::path& library : launch.preloads)
    variables["PATH"] =
        narrow(library.parent_path().native()) + ";" + variable("PATH").value_or("");
  const auto swap_variables = [&variables] {
    for (auto& [name, value] : variables) {
      std::string before = variable(name).value_or("");
      SetEnvironmentVariableW(wide(name).c_str(), value.empty() ? nullptr : wide(value).c_str());
      value = std::move(before);
    }
  };
  swap_variables();
  Child child = start_suspended(program, launch.command,
                                {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                                 GetStdHandle(STD_ERROR_HANDLE)});
  swap_variables();
  return child;
}

BOOL WINAPI outlive_ctrl_c(DWORD /*event*/) { return TRUE; }

}  // namespace

std::optional<std::string> output_of(const Command& command) {
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, nullptr, TRUE};
  const Handle nothing =
      owned(CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                        &inherited, OPEN_EXISTING, 0, nullptr));
  HANDLE from = nullptr;
  HANDLE to = nullptr;
  if (!CreatePipe(&from, &to, &inherited, 0)) return std::nullopt;
  const Handle pipe = owned(from);
  const Child child = start_suspended(search_path(command[0], false), command,
                                      {nothing.get(), owned(to).get(), nothing.get()});
  if (!child.process) return std::nullopt;
  ResumeThread(child.thread.get());
  std::string output;
  std::array<char, 4096> buffer{};
  for (DWORD size = 0; ReadFile(from, buffer.data(), buffer.size(), &size, nullptr);)
    output.append(buffer.data(), size);
  return output;
}

void replace_process(const Command& command) { std::exit(run_and_wait({command}).status); }

void replace_process(const Launch& launch) { std::exit(run_and_wait(launch).status); }

Outcome run_and_wait(const Launch& launch) {
  const std::string& name = launch.command[0];
  const fs::path program = find_program(name);
  if (program.empty())
    throw Error(fmt::format("cannot run {}: it is not in this folder or on PATH.", name), 127);
  const Child child = start_with_variables(program, launch);
  if (!child.process) throw Error(fmt::format("cannot run {}: it is not a program.", name), 126);
  for (const fs::path& library : launch.preloads) {
    if (launch.on_failed_injection && !inject(library, child)) launch.on_failed_injection();
  }
  // The console gives Ctrl+C to the program too.
  SetConsoleCtrlHandler(outlive_ctrl_c, TRUE);
  ResumeThread(child.thread.get());
  WaitForSingleObject(child.process.get(), INFINITE);
  SetConsoleCtrlHandler(outlive_ctrl_c, FALSE);
  DWORD status = 0;
  GetExitCodeProcess(child.process.get(), &status);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.pid = static_cast<std::uint32_t>(GetProcessId(child.process.get())),
          .status = static_cast<int>(status),
          .signal = describe_crash(status),
          .unix_ns = static_cast<std::uint64_t>(std::chrono::nanoseconds(now).count())};
}

// A shell here has had the Ctrl+C itself, and asks nothing of our status.
void end_as_interrupted() {}

void warm_up_perf_events() {}

}  // namespace ticktree::platform
