// The calls that the page's timeline draws, and the choice of those that fit a file.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "callgraph/replay/timeline.h"

namespace ticktree::report {

struct Span {
  // How many calls its thread had entered, kept or not: up to its own entry, and up to its end.
  std::uint64_t order = 0;
  std::uint64_t last_order = 0;
  callgraph::Nanoseconds begin_ns = 0;
  callgraph::Nanoseconds end_ns = 0;
  callgraph::Nanoseconds duration_ns = 0;  // Without the profiler's cost.
  callgraph::FunctionId function = 0;
  std::uint32_t depth = 0;
  bool is_open = false;                       // The recording ended first.
  bool is_part = false;                       // The call began earlier, or went on later.
  std::shared_ptr<const std::string> values;  // See span_values.h.

  static Span of(const callgraph::Call& left, std::uint64_t order, std::uint64_t last_order);
};

// Is given the threads one after another. Over its budget it cuts time into cells of one grain, and
// keeps the calls that run from one cell into another and the first to end in each. That looks the
// same as all of them down to one grain a pixel. It always keeps the open calls, each thread's last
// ones, each function's slowest, and the callers of all that it keeps.
class SpanThinner {
 public:
  SpanThinner(std::size_t threads, callgraph::Nanoseconds length_ns, std::size_t budget = 600'000);

  // In the order in which they end. `whole_ns` is the whole call's duration, or -1 if not known.
  void add(std::size_t thread, const Span& span, callgraph::Nanoseconds whole_ns);
  void end_thread(std::size_t thread);

  std::vector<Span> take(std::size_t thread);                    // In order of entry.
  callgraph::Nanoseconds grain_ns() const { return grain_ns_; }  // 0 if every call is kept.
  std::size_t last_calls() const { return last_calls_; }

 private:
  struct Weighed : Span {
    callgraph::Nanoseconds weight;  // The largest grain at which it stays.
  };
  struct Slowest {
    callgraph::Nanoseconds duration_ns = -1;
    std::size_t thread = 0;
    std::uint64_t order = 0;
  };

  bool stays(std::size_t thread, const Weighed& span, const Weighed* kept_before) const;
  void coarsen();

  callgraph::Nanoseconds length_ns_;
  std::size_t budget_;
  std::size_t last_calls_;
  callgraph::Nanoseconds grain_ns_ = 0;
  callgraph::Nanoseconds last_end_ns_ = -1;
  std::size_t count_ = 0;
  std::deque<Weighed> recent_;
  std::vector<std::vector<Weighed>> kept_;  // By thread.
  std::vector<Slowest> slowest_;            // By function.
};

}  // namespace ticktree::report
