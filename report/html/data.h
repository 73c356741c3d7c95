// All that goes into the page, and its encoding as the JSON that report/web/data/types.js
// describes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/html/machine_code.h"
#include "report/html/sources.h"
#include "report/html/timeline.h"
#include "report/html/trees.h"

namespace ticktree::report {

struct PageData {
  const callgraph::Profile& profile;
  const std::vector<callgraph::Profile>& threads;
  PrunedTrees trees;
  std::optional<ThinnedTimeline> timeline;
  std::optional<Sources> sources;
  MachineCode code;
  bool ends_early = false;  // The window ends before the processes do.
};

std::string report_json(const PageData& data);
std::string timeline_json(const PageData& data);

}  // namespace ticktree::report
