// Strings without libc.
#pragma once

#include "runtime/arch/arch.h"
#include "trace/format/fields.h"
#include "trace/format/journal.h"

namespace ticktree {

using format::Text;

inline Text text_of(const char* string, size_t limit = SIZE_MAX) {
  size_t size = 0;
  while (string && size < limit && *arch::opaque(string + size)) ++size;
  return {string, size};
}

// A site's name, with one byte more than it may have, by which its site knows to cut it and say so.
inline Text name_text(const char* string) { return text_of(string, format::kMaxNameBytes + 1); }

// At most `limit` bytes, and no part of a UTF-8 character.
inline Text cut_to(Text text, size_t limit) {
  if (text.size <= limit) return text;
  size_t size = limit;
  while (size && limit - size < 3 && (text.data[size] & 0xC0) == 0x80) --size;
  return {text.data, size};
}

inline bool starts_with(Text text, Text prefix) {
  if (text.size < prefix.size) return false;
  for (size_t i = 0; i < prefix.size; ++i) {
    if (text.data[i] != prefix.data[i]) return false;
  }
  return true;
}

inline bool operator==(Text left, Text right) {
  return left.size == right.size && starts_with(left, right);
}

inline bool ends_with(Text text, Text suffix) {
  return text.size >= suffix.size &&
         Text{text.data + text.size - suffix.size, suffix.size} == suffix;
}

inline bool equals_ignoring_case(const char* string, const char* lower) {
  for (; *lower; ++string, ++lower) {
    if (*string != *lower && *string != *lower - 'a' + 'A') return false;
  }
  return !*string;
}

// Writes into a buffer, keeps it terminated, and drops what does not fit.
class TextBuilder {
 public:
  TextBuilder(char* buffer, size_t capacity) : next_(buffer), last_(buffer + capacity - 1) {
    *next_ = 0;
  }
  template <size_t kCapacity>
  explicit TextBuilder(char (&buffer)[kCapacity]) : TextBuilder(buffer, kCapacity) {}

  TextBuilder& operator<<(Text text) {
    for (size_t i = 0; i < text.size && next_ != last_; ++i) *arch::opaque(next_++) = text.data[i];
    *next_ = 0;
    return *this;
  }
  TextBuilder& operator<<(const char* string) { return *this << text_of(string); }
  TextBuilder& operator<<(uint32_t number) { return *this << uint64_t{number}; }
  TextBuilder& operator<<(uint64_t number) {
    if (number >= 10) *this << number / 10;
    const char digit = static_cast<char>('0' + number % 10);
    return *this << Text{&digit, 1};
  }

 private:
  char* next_;
  char* last_;
};

}  // namespace ticktree
