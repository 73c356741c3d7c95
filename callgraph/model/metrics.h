// The one table of what adds up along the call tree. Text columns, sort keys, CSV, JSON, the page
// and the exports are all derived from it, so a new metric needs only its field in `Costs` and its
// row in metrics.cpp.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::callgraph {

enum class Unit { kCount, kBytes, kTime };

// "count", "bytes" or "ns".
std::string_view unit_name(Unit unit);

// What a trace must hold for a metric to be known.
struct Measurement {
  bool (*is_in)(const Profile&);
  std::string_view option;  // Of `ticktree run`, which records it. Empty if none does.
};

// A name that is empty keeps the metric out of that place.
struct Metric {
  std::string_view key;    // As --weight takes it.
  std::string_view label;  // As the page shows it.
  Unit unit;
  std::uint64_t (*of)(const Costs& costs, std::uint64_t calls);
  Measurement needs;
  std::string_view sort_key;  // As --sort takes it.
  std::string_view column;    // In top, tree and callers.
  std::string_view field;     // In JSON and CSV, for a function's own amount.
  std::string_view pprof_type;
  std::string_view callgrind_event;
  bool has_json_total = false;  // Whether "total_" + field follows, with the callees' amounts.
  bool has_csv_total = false;
  bool is_from_samples = false;  // In CSV, it has a column only if it was measured.
  bool is_by_thread = true;      // Otherwise only the profile of all threads has it.

  bool is_measured(const Profile& profile) const { return needs.is_in(profile); }
  std::uint64_t self(const Node& node) const { return of(node.self, node.calls); }
};

// Time is first, and calls are second. Views place those two themselves.
std::span<const Metric> all_metrics();
std::vector<Metric> metrics_of(const Profile& profile);  // Those that were measured.

// What --weight takes.
std::vector<std::string> metric_keys();
// Throws if there is no such metric, or it was not measured.
Metric find_metric(const Profile& profile, std::string_view key);

// By node: its own amount, and that of all below it.
std::vector<std::uint64_t> totals_of(const CallTree& tree, const Metric& metric);

}  // namespace ticktree::callgraph
