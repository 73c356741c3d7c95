// Paths as text. They come from other machines too, so both kinds of slash separate everywhere.
#pragma once

#include <string>
#include <string_view>

namespace ticktree::symbolizer {

inline std::string file_name(std::string_view path) {
  return std::string(path.substr(path.find_last_of("/\\") + 1));
}

inline std::string folder_of(std::string_view path) {
  const std::size_t slash = path.find_last_of("/\\");
  return slash == std::string_view::npos ? "." : std::string(path.substr(0, slash));
}

inline bool has_drive(std::string_view path) {
  return path.size() > 2 && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
}

inline bool is_absolute(std::string_view path) {
  return path.starts_with('/') || path.starts_with('\\') || has_drive(path);
}

inline std::string resolve(std::string_view folder, std::string_view path) {
  if (folder.empty() || is_absolute(path)) return std::string(path);
  return std::string(folder).append("/").append(path);
}

// Removes "." and "folder/..", so that one header has one name in every unit.
inline std::string normalize(std::string_view path) {
  std::string result(path.starts_with('/') ? "/" : "");
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(part.size() < path.size() ? part.size() + 1 : part.size());
    if (part.empty() || part == ".") continue;
    const std::size_t last = result.rfind('/') + 1;
    if (part == ".." && last < result.size() && result.compare(last, 3, "..") != 0) {
      result.resize(last > 1 ? last - 1 : last);
      continue;
    }
    if (!result.empty() && result.back() != '/') result += '/';
    result += part;
  }
  return result;
}

}  // namespace ticktree::symbolizer
