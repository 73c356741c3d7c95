// All that the symbolizer needs from the operating system. Paths are UTF-8.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace ticktree::symbolizer {

struct MappedFile {
  std::string_view bytes;
  std::shared_ptr<const void> owner;  // Keeps `bytes` valid.
  std::int64_t modified_ns = 0;       // Since 1970.
  bool changes_identity = false;      // Set-uid or set-gid.
  bool exists = false;
  std::string error;  // Why it could not be mapped; empty on success.
};

// Maps a regular file for reading. Never waits on a pipe or a device.
MappedFile map_file(const std::string& path);

// The absolute path with links followed, or `path` itself if that cannot be found.
std::string real_path(const std::string& path);

}  // namespace ticktree::symbolizer
