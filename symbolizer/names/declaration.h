// Takes apart the text that demanglers print, in the GNU and the Microsoft manner. Any text is
// accepted, and the time taken is linear in its length.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ticktree::symbolizer {

struct Name {
  std::string name;       // "ns::Cache::lookup": no parameters, return type or clone suffix.
  std::string signature;  // "ns::Cache::lookup(int) const"
};

// "void (*ns::f<int>(int) const)(char)" gives "ns::f<int>" and "ns::f<int>(int) const".
Name split_declaration(std::string_view text);

// "f.constprop.0.cold" gives "f".
std::string_view without_clone_suffix(std::string_view symbol);

// Where the token at `at` ends. A token is a word, an operator's name such as "operator<<", a
// whole bracketed group, or one character.
std::size_t token_end(std::string_view text, std::size_t at);

}  // namespace ticktree::symbolizer
