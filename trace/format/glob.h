// The one matcher of name patterns, so that recording and reporting agree.
#pragma once

#include "trace/format/fields.h"

namespace ticktree::format {

// `*` is any run of characters, and `?` any one.
inline bool matches_glob(Text pattern, Text text) {
  size_t wanted = 0;
  size_t after_star = 0;
  size_t retry = 0;
  for (size_t at = 0; at < text.size;) {
    const bool more = wanted < pattern.size;
    if (more && pattern.data[wanted] == '*') {
      after_star = ++wanted;
      retry = at;
    } else if (more && (pattern.data[wanted] == '?' || pattern.data[wanted] == text.data[at])) {
      ++wanted;
      ++at;
    } else if (after_star) {
      wanted = after_star;
      at = ++retry;
    } else {
      return false;
    }
  }
  while (wanted < pattern.size && pattern.data[wanted] == '*') ++wanted;
  return wanted == pattern.size;
}

// Whether a colon there parts two levels of a region's or tag's name. A C++ scope does not.
inline bool parts_levels(Text name, size_t at) {
  return at > 0 && at + 1 < name.size && name.data[at] == ':' && name.data[at - 1] != ':' &&
         name.data[at + 1] != ':';
}

// A region is also matched by its classes: "Game:Load:Mesh" by "Game:Load" and by "Game".
inline bool matches_region(Text pattern, Text name) {
  for (size_t size = 1; size < name.size; ++size) {
    if (parts_levels(name, size) && matches_glob(pattern, {name.data, size})) return true;
  }
  return matches_glob(pattern, name);
}

}  // namespace ticktree::format
