// Follows a sample from its recorded frame down to the node that it fell in: through muted
// functions, and where the query shows them, through libraries and inlined bodies.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "callgraph/replay/tree_walker.h"
#include "trace/format/sample_table.h"

namespace ticktree::callgraph {

class SamplePaths {
 public:
  SamplePaths(const LoadedProcess& process, Profile& profile);

  // A call of a function with hooks, on the way down.
  struct Step {
    TreePosition from;
    TreePosition to;
    std::uint32_t call_site;  // The place of the call, as a site; 0 if it is not known.
  };

  struct Path {
    bool is_in_profiler = false;
    NodeId node = 0;
    bool is_collected = true;
    // The innermost place in code that `node` shows, as a site; 0 if there is none.
    std::uint32_t spot = 0;
    std::vector<Step> steps;
  };

  // `frame` is the key of the recorded frame, or 0 if there is none, and `position` is its own. The
  // result is valid until the next call.
  const Path& follow(const format::SampleTotals& sample, std::uint32_t frame,
                     TreePosition position);

 private:
  struct Level {
    LoadedProcess::SiteView view;
    bool has_hooks;
    std::uint32_t place;  // As a site.
  };

  bool is_profilers(std::uint32_t place) const;
  void add_levels(std::uint32_t place);
  void drop_recorded_levels(std::uint32_t frame);
  const LoadedProcess::SiteView& synthetic(const std::string& name);
  const LoadedProcess::SiteView& inlined_body(const trace::SymbolTable::Inlined& body,
                                              FunctionId around);

  const LoadedProcess& process_;
  Profile& profile_;
  TreeWalker walker_;
  std::map<std::pair<std::string, std::string>, LoadedProcess::SiteView>
      views_;                  // By name and module.
  std::vector<Level> levels_;  // Outermost first.
  Path path_;
};

}  // namespace ticktree::callgraph
