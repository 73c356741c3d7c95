// What the timeline draws of one stretch of time. The work follows the size of the picture, and not
// the length of the stretch.
#pragma once

#include "report/html/timeline.h"
#include "viewer/open_trace.h"

namespace ticktree::viewer {

struct PictureRequest {
  callgraph::Nanoseconds from_ns = 0;
  callgraph::Nanoseconds to_ns = 0;
  std::int64_t pixels = 1;
  std::vector<std::size_t> threads;  // The others give their values and markers alone.
};

report::ThinnedTimeline take_picture(const OpenTrace& trace, const PictureRequest& request);

}  // namespace ticktree::viewer
