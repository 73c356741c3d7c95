// The outlines of a run: up to 64 neighbouring chunks of a stream, with none missing between them.
// Sealing stores those of a large trace, and a reader makes the ones that it does not find.
#pragma once

#include <optional>
#include <vector>

#include "callgraph/outline/outliner.h"

namespace ticktree::callgraph {

constexpr std::size_t kChunksPerRun = 64;

struct OutlinedRun {
  std::uint32_t first_sequence = 0;
  trace::Outline coarse;
  std::vector<trace::Outline> fine;  // One for each chunk. The first restates the open calls.

  // False under a stack so deep that little can be left out.
  bool is_worth_keeping() const;
};

// Is given a stream's chunks in order.
class RunOutliner {
 public:
  void add(const Events& events);
  std::vector<OutlinedRun> finish();

 private:
  std::vector<OutlinedRun> runs_;
};

}  // namespace ticktree::callgraph
