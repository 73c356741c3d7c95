// The source of the functions in a profile, and nothing else of their files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::report {

struct Sources {
  struct File {
    std::map<std::uint32_t, std::string> lines;
    bool has_changed = false;  // Since the recording.
  };
  std::map<std::string, File> files;
  std::map<callgraph::FunctionId, std::uint32_t> last_lines;
};

Sources read_sources(const callgraph::Profile& profile, std::uint64_t recorded_unix_ns);

// The line that closes the first brace at or after `first`. Lines count from 1.
std::uint32_t last_line_of_body(const std::vector<std::string>& lines, std::uint32_t first);

}  // namespace ticktree::report
