// Which notes follow which answer. One that follows every command teaches people to skip them all.
// Warnings are always shown, and `run` and `report` show every note.
#pragma once

#include <ostream>

#include "report/style/table.h"
#include "trace/diagnostics.h"

namespace ticktree::report {

enum class Topic {
  kFunctions,    // top and callers
  kPaths,        // tree
  kSingleCalls,  // calls
  kLines,
  kMemory,
  kWaits,
};

void write_notes(const trace::Diagnostics& diagnostics, Topic topic, const Terminal& terminal,
                 std::ostream& out);

}  // namespace ticktree::report
