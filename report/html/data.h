// All that goes into the page, and its encoding as the JSON that report/web/data/types.js
// describes.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/replay/endings.h"
#include "report/html/machine_code.h"
#include "report/html/sources.h"
#include "report/html/trees.h"
#include "report/style/job.h"

namespace ticktree::report {

struct PageData {
  // Takes the profiles of the first stage; see build_profile.h.
  PageData(callgraph::Recording& recording, const callgraph::Query& query,
           const ViewOptions& view_options, const callgraph::Profiles& profiles);

  const callgraph::Profile& profile;
  const std::vector<callgraph::Profile>& threads;
  const ViewOptions& options;
  PrunedTrees trees;
  std::vector<callgraph::ProcessEnding> endings;
  std::optional<Sources> sources;
  MachineCode code;
  bool has_timeline;
  bool ends_early;  // The window ends before the processes do.
};

nlohmann::json report_json(const PageData& data);

}  // namespace ticktree::report
