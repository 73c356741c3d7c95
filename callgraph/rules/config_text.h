// Line-based files that people write by hand: rules, budgets, suppressions. All of them are read
// here, so that all forgive the same things: any line ending, a byte order mark, UTF-16, blank
// lines, odd spaces, and comments from a `#` that starts a word.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ticktree::callgraph {

struct ConfigLine {
  std::string place;    // "render.rules:3"
  std::string keyword;  // The first word, in lower case, less a colon after it.
  std::string rest;     // Trimmed.
  std::string text;     // Both, as typed.
};

// Throws if the file cannot be read or is larger than `limit` bytes.
std::string read_config_file(const std::filesystem::path& path, std::size_t limit);

std::vector<ConfigLine> config_lines(std::string_view bytes, const std::string& source);

std::string_view trimmed(std::string_view text);
std::string_view unquoted(std::string_view text);
std::string lower_case(std::string_view text);

}  // namespace ticktree::callgraph
