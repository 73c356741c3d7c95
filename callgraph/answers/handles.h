// Links a call that is given a handle to the call that made it. So sqlite3_step, which sees only a
// statement's address, gets the SQL that sqlite3_prepare_v2 was given.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "callgraph/replay/timeline.h"

namespace ticktree::callgraph {

class Handles {
 public:
  Handles() = default;
  // Looks at all threads and the whole run, whatever the query's filters.
  Handles(Recording& recording, const Query& query);

  // The arguments of the last call before `at` that handed this pointer out, or null.
  const NamedValues* origin_of(std::uint32_t process, const Value& pointer, Nanoseconds at) const;

 private:
  class Collector;
  using Origins = std::map<Nanoseconds, NamedValues>;  // By when the call began.

  std::map<std::pair<std::uint32_t, std::uint64_t>, Origins> origins_;
};

}  // namespace ticktree::callgraph
