// Turns the words of --from and --to into moments on the timeline.
#pragma once

#include <optional>
#include <string>

#include "callgraph/replay/recording.h"

namespace ticktree::callgraph {

// A number and its unit: "1.5s", "200 ms".
std::optional<Nanoseconds> parse_duration(std::string_view text);

// "1.5s" and "200ms" are times on the timeline, and "-5s" is counted back from its end. Anything
// else names a marker: its first occurrence at or after `not_before`, or as "NAME#3" its third.
// Throws if there is none.
Nanoseconds find_moment(Recording& recording, const std::string& text, Nanoseconds not_before);

// Whether the two hold one run, and the first less of it.
bool is_earlier_snapshot(Recording& earlier, Recording& later);

// Limits the query to what came after the earlier snapshot.
void start_after(std::shared_ptr<Recording> earlier, const Recording& later, Query& query);

}  // namespace ticktree::callgraph
