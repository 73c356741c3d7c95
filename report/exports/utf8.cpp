#include "report/exports/utf8.h"

namespace ticktree::report {

std::string valid_utf8(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
    const unsigned lead = byte(0);
    const bool can_lead = lead < 0x80 || (lead >= 0xC2 && lead <= 0xF4);
    const std::size_t length = lead < 0x80 || !can_lead ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    // The second byte's range keeps out overlong forms, surrogates and what lies past U+10FFFF.
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    std::size_t size = 1;
    for (; size < length && size < text.size() && byte(size) >= low && byte(size) <= high; ++size) {
      low = 0x80;
      high = 0xBF;
    }
    result += can_lead && size == length ? text.substr(0, size) : "\xEF\xBF\xBD";
    text.remove_prefix(size);
  }
  return result;
}

}  // namespace ticktree::report
