// The orders of --sort: by a metric of metrics.h, by the durations of calls, or by name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "callgraph/model/metrics.h"

namespace ticktree::callgraph {

std::vector<std::string> row_sort_keys();
// A node has no durations of its own, so a tree takes fewer.
std::vector<std::string> tree_sort_keys();

// Null if the key is not a metric's.
const Metric* metric_sorted_by(std::string_view key);

// Throws, with how to record it, if what the key names was not measured.
void require_sort_key(const Profile& profile, std::string_view key);

// Largest first, or names in ascending order. `key` is one of row_sort_keys().
std::vector<const Row*> sorted_rows(const Profile& profile, std::string_view key);

}  // namespace ticktree::callgraph
