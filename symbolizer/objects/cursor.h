// Reads little-endian values from untrusted bytes. A read past the end yields zeros and leaves the
// cursor failed, so a parser checks once, after a whole record.
#pragma once

#include <cstdint>
#include <string_view>

namespace ticktree::symbolizer {

// Empty unless the whole range lies within `bytes`.
inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return {};
  return bytes.substr(offset, size);
}

// Empty unless a NUL ends the string within `bytes`.
inline std::string_view string_at(std::string_view bytes, std::uint64_t offset) {
  if (offset >= bytes.size()) return {};
  const std::size_t end = bytes.find('\0', offset);
  return end == std::string_view::npos ? std::string_view() : bytes.substr(offset, end - offset);
}

class Cursor {
 public:
  explicit Cursor(std::string_view bytes, std::uint64_t offset = 0) : rest_(bytes) { skip(offset); }

  bool ok() const { return ok_; }
  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }
  Cursor& skip(std::uint64_t size) {
    take(size);
    return *this;
  }

  std::uint64_t number(unsigned size) {
    const std::string_view bytes = take(size);
    std::uint64_t value = 0;
    for (std::size_t i = bytes.size(); i-- > 0;) {
      value = value << 8 | static_cast<std::uint8_t>(bytes[i]);
    }
    return value;
  }
  std::uint8_t u8() { return static_cast<std::uint8_t>(number(1)); }
  std::uint16_t u16() { return static_cast<std::uint16_t>(number(2)); }
  std::uint32_t u32() { return static_cast<std::uint32_t>(number(4)); }
  std::uint64_t u64() { return number(8); }

  std::uint64_t uleb() { return leb(false); }
  std::int64_t sleb() { return static_cast<std::int64_t>(leb(true)); }

 private:
  std::uint64_t leb(bool is_signed) {
    std::uint64_t value = 0;
    for (std::uint64_t shift = 0;;) {
      const std::uint64_t byte = u8();
      if (shift < 64) value |= (byte & 0x7f) << shift;
      shift += 7;
      if (byte >= 0x80) continue;
      if (is_signed && byte >= 0x40 && shift < 64) value |= ~std::uint64_t{0} << shift;
      return value;
    }
  }

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace ticktree::symbolizer
