// Names are the program's own bytes, so they may be any text, or not text at all. A column is taken
// to be one character.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ticktree::symbolizer {

// Each broken character, and each stray byte, becomes U+FFFD.
std::string valid_utf8(std::string_view text);

// Spells out what would act on a terminal, reorder the text around it, or break XML: "\x1b" for a
// control or a stray byte, and "\u202e" for the others. The result is valid UTF-8.
std::string printable(std::string_view text);

std::size_t columns_of(std::string_view text);
std::string_view first_columns(std::string_view text, std::size_t count);

}  // namespace ticktree::symbolizer
