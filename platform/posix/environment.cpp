#include "platform/environment.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <sstream>

namespace ticktree::platform {

namespace fs = std::filesystem;

std::vector<std::string> start_up(int argc, char** argv) {
  // A write past `ulimit -f` becomes an error that can be reported. Unlike SIG_IGN, a handler is
  // not passed on to the programs that we start.
  if (signal(SIGXFSZ, [](int) {}) == SIG_IGN) signal(SIGXFSZ, SIG_IGN);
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
  std::istringstream folders(variable("PATH").value_or("/bin:/usr/bin") + ":");
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path path = fs::path(folder.empty() ? "." : folder) / name;
    if (fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

}  // namespace ticktree::platform
