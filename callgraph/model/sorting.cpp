#include "callgraph/model/sorting.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

struct TimeOrder {
  std::string_view key;
  Nanoseconds (*of)(const Row&);
};

constexpr std::array kTimeOrders = {
    TimeOrder{"self", [](const Row& row) { return row.self.time; }},
    TimeOrder{"total", [](const Row& row) { return row.total.time; }},
    TimeOrder{"min", [](const Row& row) { return row.durations.min(); }},
    TimeOrder{"mean", [](const Row& row) { return row.durations.mean(); }},
    TimeOrder{"p50", [](const Row& row) { return row.durations.percentile(0.5); }},
    TimeOrder{"p99", [](const Row& row) { return row.durations.percentile(0.99); }},
    TimeOrder{"max", [](const Row& row) { return row.durations.max(); }}};

std::vector<std::string> with_common_keys(std::vector<std::string> keys) {
  for (const Metric& metric : all_metrics()) {
    if (!metric.sort_key.empty()) keys.emplace_back(metric.sort_key);
  }
  keys.emplace_back("name");
  return keys;
}

}  // namespace

std::vector<std::string> row_sort_keys() {
  std::vector<std::string> keys;
  keys.reserve(kTimeOrders.size());
  for (const TimeOrder& order : kTimeOrders) keys.emplace_back(order.key);
  return with_common_keys(std::move(keys));
}

std::vector<std::string> tree_sort_keys() { return with_common_keys({"total", "self"}); }

const Metric* metric_sorted_by(std::string_view key) {
  const auto found = std::ranges::find(all_metrics(), key, &Metric::sort_key);
  return key.empty() || found == all_metrics().end() ? nullptr : &*found;
}

void require_sort_key(const Profile& profile, std::string_view key) {
  if (const Metric* metric = metric_sorted_by(key); metric && !metric->is_measured(profile))
    throw Error(
        fmt::format("--sort {} needs a trace from `ticktree run {}`.", key, metric->needs.option));
}

std::vector<const Row*> sorted_rows(const Profile& profile, std::string_view key) {
  const Metric* const metric = metric_sorted_by(key);
  const auto order = std::ranges::find(kTimeOrders, key, &TimeOrder::key);
  std::vector<std::pair<std::uint64_t, const Row*>> keyed;
  keyed.reserve(profile.rows.size());
  for (const Row& row : profile.rows) {
    keyed.emplace_back(metric                       ? metric->of(row.self, row.calls)
                       : order != kTimeOrders.end() ? static_cast<std::uint64_t>(order->of(row))
                                                    : 0,
                       &row);
  }
  const bool is_by_name = key == "name";
  std::ranges::stable_sort(keyed, [&](const auto& left, const auto& right) {
    return is_by_name ? profile.function(left.second->function).name <
                            profile.function(right.second->function).name
                      : left.first > right.first;
  });
  std::vector<const Row*> rows;
  rows.reserve(keyed.size());
  for (const auto& entry : keyed) rows.push_back(entry.second);
  return rows;
}

}  // namespace ticktree::callgraph
