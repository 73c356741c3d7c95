// A list as a field of the JSON report, after a comma.
#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

#include "callgraph/model/profile.h"

namespace ticktree::report {

using Json = nlohmann::ordered_json;

inline std::string json_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// An item a line, so that a large report is never held whole and still suits grep and diff.
template <typename Convert>
void write_indexed(std::string_view name, std::size_t first, std::size_t end, Convert convert,
                   std::ostream& out) {
  out << ",\n  \"" << name << "\": [";
  for (std::size_t i = first; i < end; ++i)
    out << (i == first ? "\n    " : ",\n    ") << json_text(convert(static_cast<std::uint32_t>(i)));
  out << (first == end ? "]" : "\n  ]");
}

template <typename Item>
void write_list(std::string_view name, const std::vector<Item>& items,
                Json (*convert)(const callgraph::Profile&, const Item&),
                const callgraph::Profile& profile, std::ostream& out) {
  write_indexed(
      name, 0, items.size(), [&](std::uint32_t i) { return convert(profile, items[i]); }, out);
}

}  // namespace ticktree::report
