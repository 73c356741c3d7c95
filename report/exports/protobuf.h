// Writes the wire format of protocol buffers, as far as pprof and Perfetto use it.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/names/unicode.h"

namespace ticktree::report {

class Message {
 public:
  Message& number(unsigned field, std::uint64_t value) {
    varint(field << 3);
    varint(value);
    return *this;
  }
  Message& real(unsigned field, double value) {
    varint(field << 3 | 1);
    const auto bits = std::bit_cast<std::uint64_t>(value);
    for (unsigned shift = 0; shift < 64; shift += 8)
      bytes_.push_back(static_cast<char>(bits >> shift));
    return *this;
  }
  // Readers refuse a whole file for one string that is not UTF-8.
  Message& text(unsigned field, std::string_view value) {
    return block(field, symbolizer::valid_utf8(value));
  }
  Message& message(unsigned field, const Message& value) { return block(field, value.bytes_); }
  Message& packed(unsigned field, const std::vector<std::uint64_t>& values) {
    Message list;
    for (const std::uint64_t value : values) list.varint(value);
    return message(field, list);
  }

  const std::string& bytes() const { return bytes_; }
  Message& clear() {
    bytes_.clear();
    return *this;
  }

 private:
  Message& block(unsigned field, std::string_view value) {
    varint(field << 3 | 2);
    varint(value.size());
    bytes_.append(value);
    return *this;
  }
  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
    bytes_.push_back(static_cast<char>(value));
  }

  std::string bytes_;
};

}  // namespace ticktree::report
