#include "symbolizer/objects/tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace ticktree::symbolizer {

Tool::Tool(std::vector<std::string> arguments) {
  std::array<int, 2> ends{};  // A socket, since writing to a dead tool's pipe would raise SIGPIPE.
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  constexpr int kNewest = 30, kOldest = 14;
  for (int version = kNewest + 1; version >= kOldest && !started(); --version) {
    std::string name = arguments[0];
    if (version <= kNewest) name.append("-").append(std::to_string(version));
    if (posix_spawnp(&process_, name.c_str(), &actions, nullptr, pointers.data(), environ) != 0) {
      process_ = 0;
    }
  }
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
}

Tool::~Tool() {
  if (socket_ >= 0) close(socket_);
  while (started() && waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Tool::write(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t sent = send(socket_, text.data(), text.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) text.remove_prefix(static_cast<std::size_t>(sent));
  }
}

bool Tool::read_line(std::string& line) {
  std::size_t end = 0;
  while ((end = buffer_.find('\n', consumed_)) == std::string::npos) {
    buffer_.erase(0, consumed_);
    consumed_ = 0;
    std::array<char, 16384> block;
    const ssize_t size = read(socket_, block.data(), block.size());
    if (size > 0) {
      buffer_.append(block.data(), static_cast<std::size_t>(size));
    } else if (size == 0 || errno != EINTR) {
      return false;
    }
  }
  line.assign(buffer_, consumed_, end - consumed_);
  consumed_ = end + 1;
  return true;
}

}  // namespace ticktree::symbolizer
