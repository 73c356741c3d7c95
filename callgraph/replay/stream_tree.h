// Sums one stream into a tree of raw ticks, from its saved totals where they answer the query and
// from its events where they do not.
#pragma once

#include <cstdlib>
#include <functional>

#include "callgraph/replay/loaded_process.h"
#include "callgraph/replay/windowed_cursor.h"
#include "trace/format/tree_builder.h"

namespace ticktree::callgraph {

struct TreeHost {
  const LoadedProcess* process;

  static void* allocate(std::size_t bytes) { return std::calloc(bytes, 1); }
  static void release(void* block, std::size_t /*bytes*/) { std::free(block); }
  std::uint32_t function_of(std::uint32_t site) const { return process->node_key_of(site); }
  RuleState state_below(RuleState state, std::uint32_t key) const {
    return process->state_below(state, key);
  }
  bool measures(RuleState state) const { return process->is_collected(state); }
  static void ended(std::uint32_t /*key*/, std::uint64_t /*ticks*/, std::uint64_t /*began*/) {}
};

class StreamTree {
 public:
  // `on_chunk` is told of each chunk of events that is dealt with.
  StreamTree(const LoadedProcess& process, std::uint32_t stream,
             const std::function<void()>& on_chunk);

  // The payload of kTotals, which covers the chunks below `cursor.next_sequence`. Before `close`.
  trace::Bytes save() const;
  // Ends the calls that are still open, and completes `thread` and `diagnostics`.
  void close();
  // After `close`: takes away what the same stream held in an earlier snapshot, which is not
  // closed.
  void subtract(StreamTree& earlier);

  format::TreeBuilder<TreeHost> builder;
  WindowedCursor<format::TreeBuilder<TreeHost>> cursor;
  ThreadInfo thread;
  trace::Diagnostics diagnostics;
  bool used_totals = false;

 private:
  void feed(const Events& events);
  void absorb(const trace::Bytes& totals, std::uint32_t next_sequence);

  const LoadedProcess& process_;
  std::optional<std::uint32_t> first_sequence_;
};

}  // namespace ticktree::callgraph
