// Speaks to a process that is recording, through the parts of its file that it has mapped.
#pragma once

#include <filesystem>

namespace ticktree::trace {

// While one of these lives, for a second at most, the process overwrites nothing. Without the
// right to write the file, it does nothing.
class Hold {
 public:
  explicit Hold(std::filesystem::path path);
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold();

 private:
  std::filesystem::path path_;
};

// Throws if the file cannot be written.
void set_paused(const std::filesystem::path& path, bool paused);

// Whether its hooks are silent, so that it has to be told of the end of its pause.
bool is_silent(const std::filesystem::path& path);

}  // namespace ticktree::trace
