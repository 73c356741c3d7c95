// Finds the arguments and values that explain a slow call, and none that only happen to differ.
#pragma once

#include <vector>

#include "callgraph/answers/slowest.h"

namespace ticktree::callgraph {

struct Clue {
  enum class Kind {
    kGrows,  // Time grows with the number, or with the text's length.
    kEqual,  // The calls that share the slow call's value are slow.
    kLarge,  // Those whose number or length is at least `high` are.
  };

  Kind kind = Kind::kEqual;
  FunctionId name = 0;
  Value value;  // The slow call's.
  // For kGrows, the medians of the tenths of calls with the least and the most of it.
  double low = 0;
  double high = 0;
  std::uint64_t slow_calls = 0;
  std::uint64_t other_calls = 0;
  Nanoseconds slow_ns = 0;  // Medians.
  Nanoseconds other_ns = 0;
};

// The best few.
std::vector<Clue> find_clues(Recording& recording, const Query& query, const CallChoice& choice,
                             const FoundCall& slow);

}  // namespace ticktree::callgraph
