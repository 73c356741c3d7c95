#include "callgraph/rules/config_text.h"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "symbolizer/names/names.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

std::string from_utf16(std::string_view bytes, bool is_big_endian, const std::string& source) {
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto low = static_cast<unsigned char>(bytes[i + is_big_endian]);
    const auto high = static_cast<unsigned char>(bytes[i + !is_big_endian]);
    units.push_back(static_cast<char16_t>(high << 8 | low));
  }
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    throw Error(fmt::format("{} is not valid UTF-16. Save it as UTF-8.", source),
                Error::kWrongUsage);
  }
}

std::string normalized(std::string_view bytes, const std::string& source) {
  const bool is_big_endian = bytes.starts_with("\xFE\xFF");
  std::string text = is_big_endian || bytes.starts_with("\xFF\xFE")
                         ? from_utf16(bytes, is_big_endian, source)
                         : std::string(bytes);
  if (text.find('\0') != std::string::npos)
    throw Error(fmt::format("{} is not a text file. Save it as UTF-8.", source),
                Error::kWrongUsage);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kChanges = {
      {{"\r\n", "\n"},
       {"\r", "\n"},
       {"\t", " "},
       {"\x1A", ""},
       {"\xEF\xBB\xBF", ""},    // Byte order mark.
       {"\xE2\x80\x8B", ""},    // Zero-width space.
       {"\xC2\xA0", " "},       // No-break space.
       {"\xE2\x80\x9C", "\""},  // Curly quotes.
       {"\xE2\x80\x9D", "\""}}};
  for (const auto& [from, to] : kChanges) symbolizer::replace_all(text, from, to);
  return text;
}

std::string_view without_comment(std::string_view line) {
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    is_quoted ^= line[i] == '"';
    if (line[i] == '#' && !is_quoted && (i == 0 || line[i - 1] == ' ')) return line.substr(0, i);
  }
  return line;
}

}  // namespace

std::string read_config_file(const std::filesystem::path& path, std::size_t limit) {
  std::ifstream in(path, std::ios::binary);
  std::string bytes(limit + 1, '\0');
  if (in) in.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!in.is_open() || in.bad())
    throw Error(fmt::format("cannot read {}: {}.", path.string(), std::strerror(errno)));
  bytes.resize(static_cast<std::size_t>(in.gcount()));
  if (bytes.size() > limit) {
    throw Error(fmt::format("{} is larger than {} KiB. Use globs to shorten it.", path.string(),
                            limit >> 10),
                Error::kWrongUsage);
  }
  return bytes;
}

std::vector<ConfigLine> config_lines(std::string_view bytes, const std::string& source) {
  const std::string text = normalized(bytes, source);
  std::vector<ConfigLine> lines;
  std::size_t number = 1;
  for (std::size_t start = 0; start < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line =
        trimmed(without_comment(std::string_view(text).substr(start, end - start)));
    start = end + 1;
    if (line.empty()) continue;
    const std::size_t space = std::min(line.find(' '), line.size());
    std::string keyword = lower_case(line.substr(0, space));
    if (keyword.ends_with(':')) keyword.pop_back();
    lines.push_back({fmt::format("{}:{}", source, number), keyword,
                     std::string(trimmed(line.substr(space))), std::string(line)});
  }
  return lines;
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

std::string_view unquoted(std::string_view text) {
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter;
  return lower;
}

}  // namespace ticktree::callgraph
