// Answers a query with profiles, in two stages.
//
// The first sums each selected stream into a tree, and merges the trees. A sealed trace has stored
// those sums, so this mostly decodes no event. The second is one pass over the timeline, which
// feeds all that needs the order of events: line times, waits, files, and a visitor of the
// caller's.
#pragma once

#include <vector>

#include "callgraph/replay/recording.h"
#include "callgraph/replay/timeline.h"

namespace ticktree::callgraph {

struct Profiles {
  Profile merged;
  // One for each thread, if they were asked for. Their `processes` are those of `merged`, and are
  // left empty. They have no `heap`, `waits` or `lines`.
  std::vector<Profile> threads;
  bool has_basic_blocks = false;
};

// The first stage.
Profiles build_trees(Recording& recording, const Query& query, bool by_thread);

// The second stage. It reads nothing if nothing needs it. `also` may be null.
void add_timeline_analyses(Recording& recording, const Query& query, Profiles& profiles,
                           TimelineVisitor* also);

// Both, for all the threads that the query selects, merged.
Profile build_profile(Recording& recording, const Query& query);

}  // namespace ticktree::callgraph
