#include "runtime/features/imports/windows/import_names.h"

namespace ticktree::os {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The innermost name comes first, and each ends in '@'.
bool write_microsoft(const char* parts, TextBuilder& out, int depth) {
  size_t size = 0;
  while (parts[size] && parts[size] != '@') ++size;
  if (!size || !parts[size] || *parts == '?' || is_digit(*parts) || depth == 32) return false;
  if (parts[size + 1] != '@') {
    if (!write_microsoft(parts + size + 1, out, depth + 1)) return false;
    out << "::";
  }
  out << Text{parts, size};
  return true;
}

// Each name follows its length.
bool write_itanium(const char* at, TextBuilder& out) {
  const bool is_nested = *at == 'N';
  if (is_nested) at += at[1] == 'K' ? 2 : 1;
  for (const char* separator = ""; is_digit(*at); separator = "::") {
    size_t size = 0;
    while (is_digit(*at)) size = size * 10 + static_cast<size_t>(*at++ - '0');
    if (text_of(at, size).size != size) return false;
    out << separator << Text{at, size};
    at += size;
    if (!is_nested) return *at != 'I';
    if (*at == 'E' || *at == 'B') return true;
  }
  return false;
}

}  // namespace

bool write_qualified_name(const char* symbol, TextBuilder out) {
  if (*symbol == '?') return write_microsoft(symbol + 1, out, 0);
  return starts_with(text_of(symbol), text_of("_Z")) && write_itanium(symbol + 2, out);
}

}  // namespace ticktree::os
