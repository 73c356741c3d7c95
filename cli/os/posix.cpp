#include <fcntl.h>
#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>
#include <set>

#include "cli/os.h"
#include "trace/error.h"

namespace ticktree::cli::os {
namespace {

namespace fs = std::filesystem;

constexpr std::array kForwarded = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

volatile std::sig_atomic_t child;
sighandler_t first_file_size_handler = SIG_DFL;

// What a terminal sends, the program has had already.
void forward(int signal, siginfo_t* info, void* /*context*/) {
  const int saved = errno;
  if (child > 0 && info->si_code != SI_KERNEL && info->si_pid != child) kill(child, signal);
  errno = saved;
}

int execute(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  signal(SIGXFSZ, first_file_size_handler);
  execvp(arguments[0], arguments.data());
  return errno;
}

Error start_failure(const std::string& program, int error) {
  const bool is_here = program.find('/') == std::string::npos && fs::exists(program);
  return Error(fmt::format("cannot run {}: {}.{}", program, std::strerror(error),
                           is_here ? fmt::format(" Did you mean ./{}?", program) : ""),
               error == ENOENT ? 127 : 126);
}

// While no task has a perf event, opening one stalls for some 25 ms. Ours, which lasts until we
// exit, keeps that stall out of the program.
void open_first_perf_event() {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.config = PERF_COUNT_SW_DUMMY;
  wanted.disabled = wanted.exclude_kernel = wanted.exclude_hv = 1;
  syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

void add_traces(std::uint32_t pid, std::set<fs::path>& traces) {
  const fs::path process = fmt::format("/proc/{}", pid);
  std::ifstream maps(process / "maps");
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path = line.find('/');
    // The first page of a raw trace is mapped shared and writable; its name may be anything.
    if (path == std::string::npos || line.find(" rw-s 00000000 ") == std::string::npos) continue;
    std::array<char, 8> magic{};
    std::error_code error;
    if (fs::is_regular_file(line.substr(path), error))
      std::ifstream(line.substr(path), std::ios::binary).read(magic.data(), magic.size());
    if (std::string_view(magic.data(), magic.size()) == "TICKTREE")
      traces.insert(line.substr(path));
  }
}

std::multimap<std::uint32_t, std::uint32_t> children_by_parent() {
  std::multimap<std::uint32_t, std::uint32_t> children;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", error)) {
    const auto pid =
        static_cast<std::uint32_t>(std::strtoul(entry.path().filename().c_str(), nullptr, 10));
    std::string status;
    if (!pid || !std::getline(std::ifstream(entry.path() / "stat"), status)) continue;
    const std::size_t parent = status.rfind(')') + 4;  // Past the name and the state.
    if (parent < status.size()) children.emplace(std::strtoul(&status[parent], nullptr, 10), pid);
  }
  return children;
}

}  // namespace

std::vector<std::string> start_up(int argc, char** argv) {
  // So that a write past `ulimit -f` is an error that can be reported.
  first_file_size_handler = signal(SIGXFSZ, SIG_IGN);
  return {argv + std::min(argc, 1), argv + argc};
}

fs::path own_path() { return fs::read_symlink("/proc/self/exe"); }

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value && *value ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<std::size_t> terminal_width(bool is_error) {
  const int file = is_error ? STDERR_FILENO : STDOUT_FILENO;
  if (!isatty(file)) return std::nullopt;
  winsize size{};
  return ioctl(file, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 100;
}

fs::path find_program(const std::string& name) {
  std::error_code error;
  if (name.find('/') != std::string::npos) return fs::exists(name, error) ? name : "";
  const std::string folders = variable("PATH").value_or("/bin:/usr/bin") + ":";
  for (std::size_t start = 0, end = 0; (end = folders.find(':', start)) != std::string::npos;
       start = end + 1) {
    fs::path path = fs::path(end > start ? folders.substr(start, end - start) : ".") / name;
    if (fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

void replace_process(const std::vector<std::string>& command) {
  throw start_failure(command[0], execute(command));
}

Outcome run_and_wait(const std::vector<std::string>& command,
                     const std::map<std::string, std::string>& variables) {
  if (const auto waits = variables.find("TICKTREE_WAITS");
      waits != variables.end() && !waits->second.empty())
    open_first_perf_event();
  // Blocked until the handlers are in place; the child keeps the dispositions that we were given.
  sigset_t forwarded;
  sigset_t mask;
  sigemptyset(&forwarded);
  for (const int number : kForwarded) sigaddset(&forwarded, number);
  std::array<int, 2> failure{};
  if (pipe2(failure.data(), O_CLOEXEC) != 0) throw start_failure(command[0], errno);
  sigprocmask(SIG_BLOCK, &forwarded, &mask);
  const sighandler_t child_handler = signal(SIGCHLD, SIG_DFL);

  child = fork();
  int error = errno;
  if (child == 0) {
    for (const auto& [name, value] : variables)
      value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
    signal(SIGCHLD, child_handler);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    error = execute(command);
    _exit(write(failure[1], &error, sizeof error) > 0 ? 127 : 126);
  }
  close(failure[1]);
  const bool has_failed = child < 0 || read(failure[0], &error, sizeof error) > 0;
  close(failure[0]);

  struct sigaction action {};
  std::array<struct sigaction, kForwarded.size()> before{};
  action.sa_sigaction = forward;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (std::size_t i = 0; i < before.size(); ++i)
    sigaction(kForwarded.at(i), &action, &before.at(i));
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  Outcome outcome = {static_cast<std::uint32_t>(child),
                     WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
                     WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "",
                     static_cast<std::uint64_t>(std::chrono::nanoseconds(now).count())};
  child = 0;
  for (std::size_t i = 0; i < before.size(); ++i)
    sigaction(kForwarded.at(i), &before.at(i), nullptr);
  // Whoever read the program's errors may have gone with it, and the trace is not sealed yet.
  signal(SIGPIPE, SIG_IGN);
  if (has_failed) throw start_failure(command[0], error);
  return outcome;
}

void add_preloads(const std::vector<fs::path>& libraries,
                  std::map<std::string, std::string>& variables) {
  const auto prepend = [&variables](const std::string& name, const std::string& value) {
    const auto others = variables.contains(name) ? variables[name] : variable(name);
    variables[name] = value + (others ? ":" + *others : "");
  };
  for (const fs::path& library : libraries) {
    // LD_PRELOAD splits at spaces; the search path does not.
    const bool has_space = library.string().find(' ') != std::string::npos;
    prepend("LD_PRELOAD", has_space ? library.filename() : library);
    if (has_space) prepend("LD_LIBRARY_PATH", library.parent_path());
  }
  // gcc's ASan insists on being loaded first, although we replace none of its functions.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

std::shared_ptr<void> try_lock_folder(const fs::path& folder) {
  const int file = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  std::shared_ptr<int> lock(new int(file), [](const int* held) {
    close(*held);
    delete held;
  });
  return file < 0 || (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ? nullptr : lock;
}

std::vector<fs::path> expand_wildcards(const std::vector<std::string>& patterns) {
  return {patterns.begin(), patterns.end()};
}

std::vector<fs::path> traces_of(std::uint32_t pid) {
  const auto children = children_by_parent();
  std::set<fs::path> traces;
  for (std::vector<std::uint32_t> pending = {pid}; !pending.empty();) {
    const std::uint32_t next = pending.back();
    pending.pop_back();
    add_traces(next, traces);
    for (auto [entry, end] = children.equal_range(next); entry != end; ++entry)
      pending.push_back(entry->second);
  }
  return {traces.begin(), traces.end()};
}

}  // namespace ticktree::cli::os
