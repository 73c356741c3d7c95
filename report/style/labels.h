// Short names for the functions that one view shows. Different functions get different labels.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::report {

class Labels {
 public:
  Labels(const callgraph::FunctionTable& functions, std::vector<callgraph::FunctionId> shown,
         std::size_t width);

  const std::string& operator[](callgraph::FunctionId id) const { return labels_.at(id); }

 private:
  std::unordered_map<callgraph::FunctionId, std::string> labels_;
};

// "server.cpp:66", or the module's name if the file is not known.
std::string place_of(const callgraph::Function& function);

// "worker-1 (thread 4711)", with the process too if there are several.
std::string thread_label(const callgraph::ThreadInfo& thread, const callgraph::ProcessInfo& process,
                         bool names_process);
std::string process_label(const callgraph::ProcessInfo& process);

}  // namespace ticktree::report
