#include "platform/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>

#include "platform/environment.h"
#include "platform/posix/signal_relay.h"
#include "trace/error.h"

namespace ticktree::platform {
namespace {

namespace fs = std::filesystem;
using Variables = std::map<std::string, std::string>;

std::vector<char*> argv_of(const Command& command) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  return argv;
}

// Returns only on failure, with errno.
int execute(const Command& command) {
  execvp(command[0].c_str(), argv_of(command).data());
  return errno;
}

Error start_failure(const std::string& program, int error) {
  const bool is_here = program.find('/') == std::string::npos && fs::exists(program);
  return Error(fmt::format("cannot run {}: {}.{}", program, std::strerror(error),
                           is_here ? fmt::format(" Did you mean ./{}?", program) : ""),
               error == ENOENT ? 127 : 126);
}

Variables variables_with_preloads(const Launch& launch) {
  Variables variables = launch.variables;
  const auto prepend = [&variables](const std::string& name, const std::string& value) {
    const auto others = variables.contains(name) ? variables[name] : variable(name);
    variables[name] = value + (others ? ":" + *others : "");
  };
  for (const fs::path& library : launch.preloads) {
    // LD_PRELOAD splits at spaces; the search path does not.
    const bool has_space = library.string().find(' ') != std::string::npos;
    prepend("LD_PRELOAD", has_space ? library.filename() : library);
    if (has_space) prepend("LD_LIBRARY_PATH", library.parent_path());
  }
  // gcc's ASan insists on being loaded first, although we replace none of its functions.
  if (!launch.preloads.empty()) prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  return variables;
}

void set_variables(const Variables& variables) {
  for (const auto& [name, value] : variables)
    value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
}

// Not posix_spawn, which cannot ignore SIGCHLD again, nor run a script that has no "#!".
pid_t start(const Launch& launch, const SignalRelay& relay) {
  const Variables variables = variables_with_preloads(launch);
  std::array<int, 2> failure{};
  if (pipe2(failure.data(), O_CLOEXEC) != 0) throw start_failure(launch.command[0], errno);
  const pid_t child = fork();
  int error = errno;
  if (child == 0) {
    set_variables(variables);
    relay.restore();
    error = execute(launch.command);
    _exit(write(failure[1], &error, sizeof error) > 0 ? 127 : 126);
  }
  close(failure[1]);
  const bool has_failed = child < 0 || read(failure[0], &error, sizeof error) > 0;
  close(failure[0]);
  if (!has_failed) return child;
  if (child > 0) waitpid(child, nullptr, 0);
  throw start_failure(launch.command[0], error);
}

}  // namespace

std::optional<std::string> output_of(const Command& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command[0].c_str(), &actions, nullptr, argv_of(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(read(ends[0], buffer.data(), buffer.size()))) > 0;)
    output.append(buffer.data(), static_cast<std::size_t>(size));
  close(ends[0]);
  if (error) return std::nullopt;
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return output;
}

void replace_process(const Command& command) { throw start_failure(command[0], execute(command)); }

void replace_process(const Launch& launch) {
  set_variables(variables_with_preloads(launch));
  replace_process(launch.command);
}

Outcome run_and_wait(const Launch& launch) {
  SignalRelay relay;
  const pid_t child = start(launch, relay);
  const int status = relay.wait_for(child);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  // Whoever read the program's errors may have gone with it, and we still have work to do.
  signal(SIGPIPE, SIG_IGN);
  const int ending_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {.pid = static_cast<std::uint32_t>(child),
          .status = ending_signal ? 128 + ending_signal : WEXITSTATUS(status),
          .signal = ending_signal ? strsignal(ending_signal) : "",
          .was_interrupted = ending_signal == SIGINT,
          .unix_ns = static_cast<std::uint64_t>(std::chrono::nanoseconds(now).count())};
}

void end_as_interrupted() {
  signal(SIGINT, SIG_DFL);
  raise(SIGINT);
}

void warm_up_perf_events() {
  if (prctl(PR_GET_SECCOMP) != 0) return;  // A filter may answer the call by killing us.
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.config = PERF_COUNT_SW_DUMMY;
  wanted.disabled = wanted.exclude_kernel = wanted.exclude_hv = 1;
  syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

}  // namespace ticktree::platform
