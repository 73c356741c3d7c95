#include "platform/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <set>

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
  const auto children = children_by_parent();
  std::set<fs::path> files;
  for (std::vector<std::uint32_t> pending = {pid}; !pending.empty();) {
    const std::uint32_t next = pending.back();
    pending.pop_back();
    add_mapped_files(next, magic, files);
    for (auto [entry, end] = children.equal_range(next); entry != end; ++entry)
      pending.push_back(entry->second);
  }
  return {files.begin(), files.end()};
}

}  // namespace ticktree::platform
