#include "trace/os.h"

#include <fcntl.h>
#include <unistd.h>

namespace ticktree::trace {

bool is_in_use(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  // It only asks: a reader that took the lock would look like a writer to another.
  struct flock whole = {.l_type = F_WRLCK};
  const bool is_locked = fcntl(file, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
  close(file);
  return is_locked;
}

std::uint32_t own_process_id() { return static_cast<std::uint32_t>(getpid()); }

}  // namespace ticktree::trace
