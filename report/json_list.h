// A list as a field of the JSON report, after a comma.
#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

#include "callgraph/profile.h"

namespace ticktree::report {

using Json = nlohmann::ordered_json;

// An item a line, so that a large report is never held whole and still suits grep and diff.
template <typename Item>
void write_list(std::string_view name, const std::vector<Item>& items,
                Json (*convert)(const callgraph::Profile&, const Item&),
                const callgraph::Profile& profile, std::ostream& out) {
  out << ",\n  \"" << name << "\": [";
  for (const Item& item : items)
    out << (&item == items.data() ? "\n    " : ",\n    ")
        << convert(profile, item).dump(-1, ' ', false, Json::error_handler_t::replace);
  out << (items.empty() ? "]" : "\n  ]");
}

}  // namespace ticktree::report
