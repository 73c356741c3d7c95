// Finds the patterns of --imports and --exports that chose no call in any process.
#pragma once

#include <map>
#include <string>

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

class ImportPatterns {
 public:
  void add(const LoadedProcess& process);
  void note_unmatched(trace::Diagnostics& diagnostics) const;

 private:
  std::map<std::string, bool> has_matched_;  // By the option and its pattern.
};

}  // namespace ticktree::callgraph
