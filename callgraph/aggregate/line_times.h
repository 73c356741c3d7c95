// Hits and time by source line, from the basic blocks of files that were built with --lines.
#pragma once

#include <memory>
#include <vector>

#include "callgraph/replay/loaded_process.h"
#include "callgraph/replay/stream_reader.h"

namespace ticktree::callgraph {

bool has_basic_blocks(const LoadedProcess& process);

// Is given one process's chunks, thread after thread.
class LineTimer {
 public:
  explicit LineTimer(const LoadedProcess& process);
  ~LineTimer();

  void feed(const Events& events);
  bool wants_more() const;  // Of this thread.
  void end_thread();

  void add_to(Profile& profile) const;

 private:
  struct Totals {
    std::uint64_t hits = 0;
    double ticks = 0;
  };
  class Thread;

  const LoadedProcess& process_;
  std::vector<Totals> blocks_;  // By site.
  std::unique_ptr<Thread> thread_;
};

}  // namespace ticktree::callgraph
