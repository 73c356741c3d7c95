// Sums samples by instruction and by line.
#pragma once

#include <map>

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

class HotSpots {
 public:
  // `place` is a site of that kind, in code that is shown as `function`.
  void add(const LoadedProcess& process, std::uint32_t place, FunctionId function,
           std::uint64_t samples, double ns);
  void finish(Profile& profile);

 private:
  std::map<std::pair<FunctionId, std::uint64_t>, HotSpot> instructions_;
};

}  // namespace ticktree::callgraph
