// report/web/ in one piece, made by embed.cmake.
#pragma once

#include <string_view>

namespace ticktree::report {

constexpr std::string_view kDataMark = "@data@";  // Where the page takes its data.

std::string_view page_template();

}  // namespace ticktree::report
