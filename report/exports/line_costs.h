// Spreads a function's own costs over its source lines, for the formats whose viewers annotate
// source.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "callgraph/model/metrics.h"

namespace ticktree::report {

using ByMetric = std::vector<std::uint64_t>;

struct LineCost {
  std::uint32_t line = 0;
  ByMetric amounts;
};

class LineCosts {
 public:
  LineCosts(const callgraph::Profile& profile, std::vector<callgraph::Metric> metrics);

  // Running time and samples go to the lines of the function's file, as its samples fell over all
  // call paths. The rest is on its first line, which comes first. The parts add up exactly.
  std::vector<LineCost> of(const callgraph::Node& node) const;

 private:
  const callgraph::Profile& profile_;
  std::vector<callgraph::Metric> metrics_;
  std::unordered_map<callgraph::FunctionId, std::vector<const callgraph::HotSpot*>> hot_lines_;
};

}  // namespace ticktree::report
