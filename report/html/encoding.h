// How the page's data is written as JSON.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "callgraph/model/durations.h"

namespace ticktree::report {

// Names and source need not be valid UTF-8.
inline std::string page_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// One field of every item. Columns are smaller, and quicker to parse, than a list of objects.
template <typename Items, typename Get>
nlohmann::json column(const Items& items, Get get) {
  nlohmann::json values = nlohmann::json::array();
  for (const auto& item : items) values.push_back(std::invoke(get, item));
  return values;
}

// The differences between start times, which compress far better than the times themselves.
template <typename Items>
nlohmann::json begin_differences(const Items& items) {
  callgraph::Nanoseconds previous = 0;
  return column(items, [&](const auto& item) {
    return item.begin_ns - std::exchange(previous, item.begin_ns);
  });
}

}  // namespace ticktree::report
