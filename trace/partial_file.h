// The temporary name of a file that is being written. The file goes unless it has been renamed,
// also when Ctrl-C, SIGTERM or SIGHUP ends the process. There is one at a time. It is as
// private as the file that it will replace.
#pragma once

#include <filesystem>
#include <string>

namespace ticktree::trace {

class PartialFile {
 public:
  explicit PartialFile(const std::filesystem::path& final_path);
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile();

  std::filesystem::path path() const { return path_; }

 private:
  std::string path_;  // As the signal handler needs it.
};

}  // namespace ticktree::trace
