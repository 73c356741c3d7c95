// One process's heap events, with all of its threads merged in the order of time. It holds a
// few chunks' events for each thread that is running at that time.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <variant>
#include <vector>

#include "callgraph/replay/loaded_process.h"
#include "trace/format/event_types.h"

namespace ticktree::callgraph {

// The recorded stacks that heap events were made under. Stack 0 is empty.
class ShadowStacks {
 public:
  struct Entry {
    std::uint32_t parent;  // Lower than the entry's own index.
    std::uint32_t site;
  };

  std::uint32_t push(std::uint32_t parent, std::uint32_t site);

  std::vector<Entry> entries = {{}};

 private:
  std::unordered_map<std::uint64_t, std::uint32_t> index_;
};

// Where an event was made: under a recorded stack, through a chain of unwound frames.
struct Place {
  std::uint32_t stack = 0;
  std::uint32_t chain = 0;

  auto operator<=>(const Place&) const = default;
};

using HeapEvent = std::variant<format::event::Allocation, format::event::Free, format::event::Keep,
                               format::event::DestroyHeap, format::event::Resident,
                               format::event::Lost, format::event::Scanned>;

// Nearly every event is a plain malloc or free. Those are kept short, since they pass from one core
// to another.
struct Operation {
  static constexpr std::uint32_t kFreed = UINT32_MAX;

  std::uint64_t ticks;
  std::uint32_t stream;
  std::uint32_t stack;     // In ShadowStacks.
  const HeapEvent* other;  // If it is null, the fields below are the event.
  std::uint64_t address;
  std::uint32_t site;
  std::uint32_t size;  // Or kFreed.

  bool is_free() const { return size == kFreed; }
  format::event::Free free() const { return {site, address}; }
  format::event::Allocation allocation() const {
    return {site, size, address, format::kUnknownSite};
  }
  HeapEvent event() const { return other ? *other : is_free() ? HeapEvent(free()) : allocation(); }
};

// Stops after the query's window. False if any events up to there are missing.
//
// A coarse clock, or cores whose counters differ, can make a block that changes threads seem to be
// freed before it was made. An operation that `is_early` therefore lets those of other threads go
// first until it fits, for a few microseconds at most.
bool for_each_operation(const LoadedProcess& process, ShadowStacks& stacks,
                        const std::function<bool(const Operation&)>& is_early,
                        const std::function<void(std::span<const Operation>)>& take);

}  // namespace ticktree::callgraph
