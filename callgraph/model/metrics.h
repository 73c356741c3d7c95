// What adds up along the tree. The page and the exports offer every weight that was measured, so a
// new one needs only its row in weights.cpp.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::callgraph {

enum class Unit { kCount, kBytes, kTime };

struct Weight {
  std::string_view key;    // As --weight takes it.
  std::string_view label;  // As the page shows it.
  std::string_view unit;   // "ns", "count" or "bytes".
  std::string_view pprof_type;
  std::string_view callgrind_event;
  std::uint64_t (*self)(const Node&);
  bool (*is_measured)(const Profile&);
  bool is_by_thread = true;  // Otherwise only the merged profile has it.
};

std::vector<std::string> weight_keys();

// Time is first, and calls are second.
std::vector<Weight> weights_of(const Profile& profile);

// Throws if there is no such weight, or it was not measured.
Weight find_weight(const Profile& profile, std::string_view key);

// By node: its own weight, and that of all below it.
std::vector<std::uint64_t> totals_of(const CallTree& tree, const Weight& weight);

// Throws, with how to record it, if what `--sort` names was not measured.
void require_sort_key(const Profile& profile, std::string_view key);

}  // namespace ticktree::callgraph
