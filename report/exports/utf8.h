// Names are the program's bytes, and some formats take nothing but UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace ticktree::report {

// Each broken character, and each stray byte, becomes U+FFFD.
std::string valid_utf8(std::string_view text);

}  // namespace ticktree::report
