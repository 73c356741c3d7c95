#include "report/exports/line_costs.h"

#include <algorithm>
#include <utility>

namespace ticktree::report {

LineCosts::LineCosts(const callgraph::Profile& profile, std::vector<callgraph::Metric> metrics)
    : profile_(profile), metrics_(std::move(metrics)) {
  for (const callgraph::HotSpot& spot : profile.hot_lines) {
    const callgraph::Function& function = profile.function(spot.function);
    if (spot.file == function.file && spot.line != function.line)
      hot_lines_[spot.function].push_back(&spot);
  }
}

std::vector<LineCost> LineCosts::of(const callgraph::Node& node) const {
  std::vector<LineCost> lines = {{profile_.function(node.function).line, {}}};
  for (const callgraph::Metric& metric : metrics_) lines[0].amounts.push_back(metric.self(node));
  const auto spots = hot_lines_.find(node.function);
  const callgraph::Row* row = profile_.row_of(node.function);
  if (!node.self.samples || !row || spots == hot_lines_.end()) return lines;
  for (const callgraph::HotSpot* spot : spots->second) {
    const double share =
        static_cast<double>(spot->samples) / static_cast<double>(row->self.samples);
    callgraph::Costs part;
    part.time = static_cast<callgraph::Nanoseconds>(static_cast<double>(node.self.running()) *
                                                    std::min(share, 1.0));
    part.samples = node.self.samples * spot->samples / row->self.samples;
    LineCost line = {spot->line, {}};
    for (std::size_t i = 0; i < metrics_.size(); ++i) {
      line.amounts.push_back(std::min(metrics_[i].of(part, 0), lines[0].amounts[i]));
      lines[0].amounts[i] -= line.amounts[i];
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace ticktree::report
