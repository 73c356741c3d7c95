// Sorts the blocks that were not freed into those that need attention and those that do not.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "callgraph/model/heap_profile.h"
#include "callgraph/rules/pattern.h"

namespace ticktree::callgraph {

// Matches a leak if it matches any frame of its path.
struct Suppression {
  Pattern pattern;
  std::string place;
  Amount matched;
};

constexpr std::size_t kMaxSuppressionBytes = 1U << 20;

// Lines of `leak PATTERN` or `leak:PATTERN`. Throws, with the place and the fix, for any other.
std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& source);

// Gives one id to the paths that look the same once the system's frames are left out.
std::vector<PathId> merge_paths(const HeapProfile& heap, bool keeps_system);

struct LeakQuery {
  std::vector<Suppression> suppressions;
  bool shows_system = false;
  bool shows_reachable = false;  // And the blocks of processes that were cut short.
  bool ends_early = false;       // The window ends before the processes do.
};

struct Leak {
  enum class Verdict { kLost, kUnfreed, kReachable, kCutShort };

  Verdict verdict = Verdict::kLost;
  PathId path = 0;
  std::uint32_t heap = 0;
  Amount amount;
  Amount indirect;  // Of that: lost only because other blocks are.
};

struct Leaks {
  std::vector<Leak> listed;  // By verdict, then largest first.
  Amount lost;
  Amount unfreed;  // Where no scan could tell.
  Amount reachable;
  Amount cut_short;
  Amount system;       // Hidden, and in none of the above.
  Amount system_lost;  // Of that.
  Amount suppressed;
  std::vector<Suppression> suppressions;
  bool has_verdict = false;  // Otherwise the program did not get to its exit.
};

Leaks find_leaks(const HeapProfile& heap, const LeakQuery& query);

}  // namespace ticktree::callgraph
