// Ranks, counts and groups the single calls of a function, and replays what happened within one.
#pragma once

#include <optional>
#include <vector>

#include "callgraph/answers/call_filter.h"

namespace ticktree::callgraph {

struct SurveyOptions {
  std::size_t count = 0;  // How many of the slowest to keep; 0 for all.
  std::optional<Nanoseconds> over;
  std::optional<FunctionId> group_by;
};

struct CallGroup {
  std::optional<Value> value;  // Nothing for the calls that lack it.
  Durations durations;
  std::uint64_t calls_over = 0;
};

// Of the calls that the choice admits.
struct Survey {
  std::vector<FoundCall> slowest;  // Slowest first. With `over`, only those that took longer.
  Durations durations;
  std::uint64_t calls_over = 0;
  std::uint64_t calls_left_out = 0;  // By the conditions.
  std::vector<CallGroup> groups;     // Most time first.
};

Survey survey_calls(Recording& recording, const Query& query, const CallChoice& choice,
                    const SurveyOptions& options);

// False for a part of a call that ends later, and for a frame that came through a fork or a pause.
bool has_own_duration(const Call& ended, const Query& query);

// The call itself, and all within it.
void replay_call(Recording& recording, const Query& query, const CallChoice& choice,
                 const FoundCall& found, TimelineVisitor& visitor);

}  // namespace ticktree::callgraph
