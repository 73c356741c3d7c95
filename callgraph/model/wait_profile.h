// What --waits finds beyond the call graph: who kept whom from a mutex, and what was done to files.
// Both need a timeline. A function that is not known is FunctionTable::kRoot.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::callgraph {

// The time that one function waited for a mutex while another was running with it held.
struct Contention {
  FunctionId waiter = 0;
  FunctionId holder = 0;
  std::uint64_t waits = 0;
  Nanoseconds time = 0;
  Nanoseconds longest_ns = 0;
  // Of the longest:
  Nanoseconds longest_at_ns = 0;
  ThreadInfo holder_thread;
  std::vector<FunctionId> holder_path;  // Outermost first.
};

struct FileTotals {
  std::uint64_t opens = 0;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
  std::uint64_t syncs = 0;
  std::uint64_t failures = 0;
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  Nanoseconds time = 0;
};

struct FileActivity {
  std::string path;
  FileTotals totals;
  std::vector<std::pair<FunctionId, FileTotals>> callers;
};

// All lists are by time, longest first.
struct WaitProfile {
  std::vector<Contention> contention;
  Nanoseconds unheld_ns = 0;  // Of waits, with the mutex free and the waiter not yet running.
  std::vector<FileActivity> files;
};

}  // namespace ticktree::callgraph
