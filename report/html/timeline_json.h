// The timeline and the charts of calls, as the JSON that report/web/data/types.js describes.
#pragma once

#include <nlohmann/json.hpp>

#include "report/html/timeline.h"

namespace ticktree::report {

// What is drawn: spans, gaps, plots and markers.
nlohmann::json picture_json(const ThinnedTimeline& timeline);

// That, and what a page that stands alone needs for the profile of a range.
nlohmann::json timeline_json(const ThinnedTimeline& timeline, bool has_allocations);

nlohmann::json gaps_json(const std::vector<callgraph::Gap>& gaps);
nlohmann::json series_json(const callgraph::CallSeries& series);

}  // namespace ticktree::report
