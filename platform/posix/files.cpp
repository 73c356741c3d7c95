#include "platform/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "platform/running.h"

namespace ticktree::platform {
namespace {

namespace fs = std::filesystem;

void add_mapped_files(std::uint32_t pid, std::string_view magic, std::set<fs::path>& files) {
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path = line.find('/');
    // Shared, writable and at offset zero.
    if (path == std::string::npos || line.find(" rw-s 00000000 ") == std::string::npos) continue;
    std::string start(magic.size(), 0);
    std::error_code error;
    if (fs::is_regular_file(line.substr(path), error))
      std::ifstream(line.substr(path), std::ios::binary).read(start.data(), std::ssize(start));
    if (start == magic) files.insert(line.substr(path));
  }
}

}  // namespace

std::shared_ptr<void> try_lock_folder(const fs::path& folder, std::error_code& error) {
  const int file = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  error.assign(file < 0 ? errno : 0, std::generic_category());
  if (error) return nullptr;
  std::shared_ptr<int> lock(new int(file), [](const int* held) {
    close(*held);
    delete held;
  });
  // A file system without locks does not stop a run.
  return flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? nullptr : lock;
}

std::vector<fs::path> expand_wildcards(const std::vector<std::string>& patterns) {
  return {patterns.begin(), patterns.end()};
}

std::vector<fs::path> files_mapped_by(std::uint32_t pid, std::string_view magic) {
  std::set<fs::path> files;
  for (const std::uint32_t member : family_of(pid)) add_mapped_files(member, magic, files);
  return {files.begin(), files.end()};
}

}  // namespace ticktree::platform
