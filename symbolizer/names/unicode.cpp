#include "symbolizer/names/unicode.h"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <cstdint>

namespace ticktree::symbolizer {
namespace {

bool is_unprintable(std::uint32_t code) {
  const auto is_in = [code](std::uint32_t first, std::uint32_t last) {
    return code >= first && code <= last;
  };
  const bool is_control = code < 0x20 || is_in(0x7F, 0x9F);
  const bool sets_direction =
      code == 0x61C || is_in(0x200E, 0x200F) || is_in(0x202A, 0x202E) || is_in(0x2066, 0x2069);
  const bool ends_line = is_in(0x2028, 0x2029);
  const bool is_noncharacter = is_in(0xFFFE, 0xFFFF);
  return is_control || sets_direction || ends_line || is_noncharacter;
}

// The length of the first character, or 0 if it is broken.
std::size_t first_size(std::string_view text) {
  constexpr std::size_t kLongest = 4;
  if (static_cast<unsigned char>(text[0]) < 0x80) return 1;
  text = text.substr(0, kLongest);
  if (utf8::find_invalid(text.begin(), text.end()) == text.begin()) return 0;
  const auto* next = text.data();
  utf8::unchecked::next(next);
  return static_cast<std::size_t>(next - text.data());
}

// How many bytes one U+FFFD stands for: the longest start of a character that could have been
// completed. Browsers and Python count so, and utf8::replace_invalid does not.
std::size_t broken_size(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && first_size(std::string(text.substr(0, size + 1)) + "\x80\x80"))
    ++size;
  return size;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto valid =
        static_cast<std::size_t>(utf8::find_invalid(text.begin(), text.end()) - text.begin());
    result += text.substr(0, valid);
    if (valid == text.size()) break;
    result += "\xEF\xBF\xBD";
    text.remove_prefix(valid + broken_size(text.substr(valid)));
  }
  return result;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t size = first_size(text);
    const std::uint32_t code =
        size ? utf8::unchecked::peek_next(text.data()) : static_cast<unsigned char>(text[0]);
    if (size && !is_unprintable(code)) {
      result += text.substr(0, size);
    } else {
      result += size > 1 ? fmt::format("\\u{:04x}", code) : fmt::format("\\x{:02x}", code);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return result;
}

std::size_t columns_of(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(first_columns(text, 1).size());
  return count;
}

std::string_view first_columns(std::string_view text, std::size_t count) {
  std::size_t end = 0;
  for (; count && end < text.size(); --count)
    end += std::max<std::size_t>(first_size(text.substr(end)), 1);
  return text.substr(0, end);
}

}  // namespace ticktree::symbolizer
