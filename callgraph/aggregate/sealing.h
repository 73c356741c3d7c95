// Writes a recording as one sealed trace: compressed, with its names, and with each stream's totals
// so that most reports need no replay. Sealed input is fine too, which is how traces merge.
#pragma once

#include <filesystem>
#include <optional>

#include "callgraph/replay/recording.h"

namespace ticktree::callgraph {

// What the launcher saw of the process that it started.
struct Ending {
  std::uint32_t pid;
  int status;
  std::uint64_t unix_ns;
};

struct SealOptions {
  bool keeps_old = false;  // A file that is in the way becomes NAME.old.
  std::optional<Ending> ending;
  // Leaves out the processes that have nothing but samples, such as a shell, if any other has more.
  bool drops_helpers = false;
  bool drops_data = false;  // Leaves out arguments, results and logged text.
  // A smaller trace gets no outlines, since a reader makes them in a tenth of a second.
  std::size_t least_outlined_chunks = 1024;
};

void seal(Recording& recording, const std::filesystem::path& output, const SealOptions& options);

}  // namespace ticktree::callgraph
