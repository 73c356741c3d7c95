#include "trace/os.h"

#include <fcntl.h>
#include <sys/stat.h>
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

void create_as_private_as(const std::filesystem::path& path, const std::filesystem::path& model) {
  struct stat old {};
  if (stat(model.c_str(), &old) != 0) return;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  // Only root may keep the owner. The group's rights must not pass to another group.
  const bool has_group =
      fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, -1, old.st_gid) == 0;
  fchmod(file, (old.st_mode & (has_group ? 0777 : 0707)) | S_IWUSR);
  close(file);
}

std::uint32_t own_process_id() { return static_cast<std::uint32_t>(getpid()); }

}  // namespace ticktree::trace
