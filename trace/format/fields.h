// The encoding of every payload but events: LEB128 numbers, and texts that follow their length.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ticktree::format {

struct Text {
  const char* data = nullptr;
  size_t size = 0;
};

constexpr uint64_t zigzag(int64_t value) {
  return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
}
constexpr int64_t unzigzag(uint64_t value) {
  return static_cast<int64_t>(value >> 1 ^ (0 - (value & 1)));
}

// `Sink` is called with each byte.
template <typename Sink>
class FieldWriter {
 public:
  explicit FieldWriter(Sink sink) : sink_(sink) {}

  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) sink_(static_cast<uint8_t>(value | 0x80));
    sink_(static_cast<uint8_t>(value));
  }
  template <typename... Values>
  void numbers(Values... values) {
    (number(static_cast<uint64_t>(values)), ...);
  }
  void text(Text text) {
    number(text.size);
    for (size_t i = 0; i < text.size; ++i) sink_(static_cast<uint8_t>(text.data[i]));
  }

 private:
  Sink sink_;
};

// Never reads past its bytes: beyond them every field is zero or empty, and `ok` turns false.
// So a field added to the end of a record reads as zero from an older trace.
class FieldReader {
 public:
  FieldReader(const void* data, size_t size)
      : next_(static_cast<const uint8_t*>(data)), end_(next_ + size) {}

  uint64_t number() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && next_ != end_; shift += 7) {
      const uint8_t byte = *next_++;
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    return fail();
  }
  uint32_t number32() { return static_cast<uint32_t>(number()); }

  // The length of a list. Each item takes a byte at least, which bounds what damage can claim.
  size_t count() {
    const uint64_t value = number();
    return static_cast<size_t>(value <= left() ? value : fail());
  }
  Text text() {
    const size_t size = count();
    next_ += size;
    return {reinterpret_cast<const char*>(next_ - size), size};
  }

  size_t left() const { return static_cast<size_t>(end_ - next_); }
  bool ok() const { return ok_; }
  uint64_t fail() {
    ok_ = false;
    next_ = end_;
    return 0;
  }

 private:
  const uint8_t* next_;
  const uint8_t* end_;
  bool ok_ = true;
};

}  // namespace ticktree::format
