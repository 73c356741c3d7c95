// Compression for the formats that browsers and pprof read.
#pragma once

#include <string>
#include <string_view>

namespace ticktree::report {

std::string gzip(std::string_view bytes);

}  // namespace ticktree::report
