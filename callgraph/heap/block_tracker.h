// Matches one process's frees with its allocations. Its memory follows the live blocks and the
// places that they come from, and not the number of operations.
#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include "callgraph/heap/address_map.h"
#include "callgraph/heap/gauges.h"
#include "callgraph/heap/operations.h"
#include "callgraph/model/heap_profile.h"

namespace ticktree::callgraph {

class BlockTracker {
 public:
  struct SourceKey {
    Place place;
    std::uint32_t tag = 0;  // This and `heap` are the HeapProfile's.
    std::uint32_t heap = 0;
    std::uint32_t stream = 0;  // Only if `tells_threads_apart`.
    std::uint16_t size_class = 0;
    bool is_counted = false;   // Made in the query's window. Earlier ones only add to the peak.
    bool is_selected = false;  // Made by a thread that the query selects.

    bool operator==(const SourceKey&) const = default;
  };
  struct Source {
    SourceKey key;
    HeapCosts costs;
    // Bytes of its blocks that a custom allocator's blocks took over. They are not in `costs`.
    std::uint64_t handed_on_bytes = 0;
    Share live;
  };
  struct Misuse {
    Place freed;
    Place allocated;
    Place first_freed;
    bool is_double = false;

    auto operator<=>(const Misuse&) const = default;
  };

  // Adds the process's tags and heaps to `names`.
  BlockTracker(const LoadedProcess& process, HeapProfile& names);

  bool is_early(const Operation& operation);  // It frees no live block, or makes one twice.
  void take(std::span<const Operation> operations);
  void close();  // Completes the sources' costs, and `summary`.

  bool has_custom_heaps() const { return has_custom_heaps_; }
  bool is_forked() const { return has_inherited_; }

  bool tells_threads_apart = false;
  std::vector<Source> sources;
  std::vector<Gauge> tags;
  std::vector<Gauge> heaps;
  // `blocks` is how often it happened, and `bytes` the size of the last block.
  std::map<Misuse, Amount> misuses;
  HeapProcess summary;
  trace::Diagnostics diagnostics;

 private:
  enum class Fate : std::uint8_t { kUnknown, kLost, kLostIndirectly };
  struct Block {
    std::uint64_t heap = 0;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t carved = 0;  // Bytes taken by the blocks of other heaps inside it.
    std::uint64_t most_carved = 0;
    Block* container = nullptr;
    std::uint32_t source = 0;
    std::uint8_t depth = 0;
    Fate fate = Fate::kUnknown;
  };
  struct Freed {
    std::uint64_t heap = 0;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint32_t source = 0;
    Place place;
    bool forgives = false;  // It was removed implicitly, so a later free of it is no double free.
    bool was_temporary = false;
  };
  struct RecentSource {
    std::uint64_t place = 0;
    std::uint64_t rest = 0;  // The stream, the tag and the size class. Never 0 once it is in use.
    std::uint64_t heap = 0;
    std::uint32_t source = 0;
  };
  struct KeyHash {
    std::size_t operator()(const SourceKey& key) const;
  };
  using Blocks = AddressMap<Block>;

  void apply(const Operation& operation, const format::event::Allocation& allocation);
  void apply(const Operation& operation, const format::event::Free& free);
  void apply(const Operation& operation, const format::event::Keep& keep);
  void apply(const Operation& operation, const format::event::DestroyHeap& destroy);
  void apply(const Operation& operation, const format::event::Resident& resident);
  void apply(const Operation& operation, const format::event::Lost& lost);
  void apply(const Operation& operation, const format::event::Scanned& scanned);

  Blocks& blocks_of(std::uint64_t heap) { return heap ? blocks_[heap] : malloc_blocks_; }
  std::uint32_t source_of(const Operation& operation, const format::event::Allocation& allocation);
  void change(std::uint32_t source, std::uint64_t amount);
  bool has_every_thread() const;
  void look_for_unseen_memory();
  void note_live_bytes();
  void open_window();
  void add(std::uint64_t heap, std::uint64_t address, std::uint64_t size, std::uint32_t source);
  void nest(Block& block);
  void remove_inner_blocks(const Block& block, Place place);
  void remove(const Block& block, Place place, bool forgives);
  Freed& retire(const Block& block, Place place, bool forgives);
  std::uint32_t learn_source(const Operation& operation, format::event::Allocation allocation);
  void note_bad_free(const Operation& operation, format::event::Free free);
  Freed& freed_slot(std::uint64_t heap, std::uint64_t address);

  const LoadedProcess& process_;
  HeapProfile& names_;
  std::vector<std::uint32_t> named_;  // By site: the tag or heap that it stands for.
  std::vector<bool> selected_;        // By stream.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> latest_;  // By stream: heap and address.
  std::unordered_map<SourceKey, std::uint32_t, KeyHash> source_index_;
  // A cache in front of `source_index_`, by what an event says.
  std::array<RecentSource, 1024> recent_sources_ = {};
  std::unordered_map<std::uint64_t, Blocks> blocks_;  // By heap.
  Blocks& malloc_blocks_ = blocks_[0];
  // By address and depth, and only in a process with custom heaps.
  std::map<std::pair<std::uint64_t, unsigned>, Block*> nesting_;
  std::vector<Freed> freed_;  // Recent ones, to tell a double free from an unknown one.
  Gauge total_;
  std::uint64_t peaks_ = 0;
  Series::Point peak_;
  Series live_;
  Series resident_;
  std::uint64_t first_resident_bytes_ = 0;
  std::uint64_t most_resident_bytes_ = 0;
  std::uint64_t live_blocks_ = 0;
  std::uint64_t most_blocks_ = 0;
  std::uint64_t from_;
  std::uint64_t now_ = 0;
  bool is_in_window_ = false;
  bool has_custom_heaps_ = false;
  bool has_inherited_;
};

}  // namespace ticktree::callgraph
