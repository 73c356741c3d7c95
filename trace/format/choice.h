// What the patterns of --imports and --exports mean, so that recording and reporting agree.
#pragma once

#include "trace/format/glob.h"

namespace ticktree::format {

// "/lib/libz.so.1" answers to that, to "libz.so.1", "libz.so", "libz" and "z".
inline bool matches_library(Text pattern, Text path) {
  size_t start = path.size;
  while (start && path.data[start - 1] != '/' && path.data[start - 1] != '\\') --start;
  const Text file = {path.data + start, path.size - start};
  for (size_t size = 1; size <= file.size; ++size) {
    if (size != file.size && file.data[size] != '.') continue;
    if (matches_glob(pattern, {file.data, size})) return true;
    if (size > 3 && matches_glob({"lib", 3}, {file.data, 3}) &&
        matches_glob(pattern, {file.data + 3, size - 3}))
      return true;
  }
  return file.size && matches_glob(pattern, path);
}

// Whether a demangled symbol, such as "int ns::get<int>(char) const", answers to the pattern: as
// "ns::get", as "ns::get<int>", or with its parameters.
inline bool matches_declaration(Text pattern, Text text) {
  const auto is_at = [text](size_t at, Text word) {
    return at + word.size <= text.size && matches_glob(word, {text.data + at, word.size});
  };
  size_t start = 0;
  size_t end = 0;
  size_t bare_end = 0;  // Before the last ABI tag or template arguments, if they end the name.
  for (int depth = 0; end < text.size && (depth || text.data[end] != '('); ++end) {
    const char letter = text.data[end];
    if (!depth && is_at(end, {"operator", 8})) {
      // Its brackets and spaces are part of the name.
      for (end += is_at(end + 8, {"()", 2}) ? 10 : 8; end < text.size && text.data[end] != '(';) {
        if (!bare_end && (is_at(end, {"[abi:", 5}) || is_at(end, {" <", 2}))) bare_end = end;
        ++end;
      }
      break;
    }
    if (!depth && (letter == ' ' || letter == ':')) bare_end = 0;
    if (!depth && letter == ' ') start = end + 1;
    if ((letter == '<' || letter == '[') && !depth++ && !bare_end) bare_end = end;
    if (letter == '>' || letter == ']') --depth;
  }
  const auto matches_up_to = [&](size_t stop) {
    return stop > start && matches_glob(pattern, {text.data + start, stop - start});
  };
  return matches_up_to(bare_end) || matches_up_to(end) || matches_up_to(text.size);
}

}  // namespace ticktree::format
