// Names one process's places: joins a recorded stack and the chain of frames unwound below it.
#pragma once

#include <map>
#include <optional>

#include "callgraph/heap/operations.h"
#include "callgraph/model/heap_profile.h"

namespace ticktree::callgraph {

class PathNamer {
 public:
  PathNamer(const LoadedProcess& process, const ShadowStacks& stacks, HeapProfile& heap);

  PathId path_of(Place place);

 private:
  struct Frame {
    FunctionId function;
    std::uint32_t file;  // In the process's symbols.
    std::uint32_t line;
  };

  FunctionId function_of(std::uint32_t site);
  PathId add(PathId caller, const Frame& frame);
  PathId callers_of(std::uint32_t stack);
  void append_frames(std::uint32_t site, std::vector<Frame>& frames);

  const LoadedProcess& process_;
  const ShadowStacks& stacks_;
  HeapProfile& heap_;
  std::vector<FunctionId> functions_;                   // By site; 0 if not copied yet.
  std::vector<std::optional<PathId>> callers_;          // By stack: all but its top frame.
  std::map<std::uint32_t, std::vector<Frame>> frames_;  // By site, outermost first.
  std::map<Place, PathId> paths_;
};

bool is_users(const Function& function);
bool is_loaders(const Function& function);

// The innermost frame that is the user's, or 0.
PathId users_frame(const HeapProfile& heap, PathId path);

// Whether the C or C++ runtime made this allocation for itself, and keeps it to the end.
bool is_runtimes_own(const HeapProfile& heap, PathId path);

}  // namespace ticktree::callgraph
