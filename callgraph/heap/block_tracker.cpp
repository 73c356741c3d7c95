#include "callgraph/heap/block_tracker.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "callgraph/replay/threads.h"

namespace ticktree::callgraph {
namespace {

namespace event = format::event;
using format::SiteKind;
using trace::Diagnostic;

constexpr unsigned kFreedBits = 16;
constexpr std::uint64_t kStretches = 1000;
constexpr std::size_t kMostMisuses = 1000;
constexpr unsigned kDeepestNesting = 16;
constexpr std::uint64_t kLargestBlock = std::uint64_t{1} << 56;  // Damaged input may say anything.

template <typename Event>
constexpr bool kChangesBlocks =
    !std::is_same_v<Event, event::Resident> && !std::is_same_v<Event, event::Lost> &&
    !std::is_same_v<Event, event::Scanned>;

std::uint16_t size_class_of(std::uint64_t size) {
  return static_cast<std::uint16_t>(
      std::bit_width(std::clamp<std::uint64_t>(size, 16, kLargestBlock) - 1));
}

std::uint64_t stretch_of(const LoadedProcess& process) {
  const std::uint64_t from = std::max(process.from_ticks(), process.process.header.started.ticks);
  const std::uint64_t to = std::min(process.to_ticks(), process.end_ticks());
  return to > from ? (to - from) / kStretches : UINT64_MAX;
}

}  // namespace

std::size_t BlockTracker::KeyHash::operator()(const SourceKey& key) const {
  const std::uint64_t place = std::uint64_t{key.place.stack} << 32 | key.place.chain;
  const std::uint64_t rest = std::uint64_t{key.tag} << 32 | key.heap << 8 | key.size_class;
  return static_cast<std::size_t>(((place + key.stream) * kGolden + rest) * kGolden >> 16);
}

BlockTracker::BlockTracker(const LoadedProcess& process, HeapProfile& names)
    : process_(process),
      names_(names),
      named_(process.site_count()),
      selected_(process.process.streams.size(), true),
      latest_(selected_.size()),
      freed_(std::size_t{1} << kFreedBits),
      live_(stretch_of(process)),
      resident_(stretch_of(process)),
      from_(process.from_ticks()),
      has_inherited_(process.journal.property("heap") != std::to_string(process.info.pid)) {
  for (std::uint32_t id = 0; id < process.site_count(); ++id) {
    const trace::Site& site = process.journal.sites[id];
    if (site.kind == SiteKind::kHeap) named_[id] = names.heap(site.name);
    has_custom_heaps_ |= site.kind == SiteKind::kHeap;
    if (site.kind != SiteKind::kTag) continue;
    const std::uint64_t parent = site.caller.address;
    const bool has_parent = parent < id && process.journal.sites[parent].kind == SiteKind::kTag;
    named_[id] = names.tag(has_parent ? named_[parent] : 0, site.name);
  }
  tags.resize(names.tags.size());
  heaps.resize(names.heaps.size());
  for (std::uint32_t stream = 0; !process.query.threads.empty() && stream < selected_.size();
       ++stream)
    selected_[stream] = process.selects(identify_thread(process, stream));
  summary.process = process.index;
  summary.has_exited = !process.journal.property("exited").empty();
}

TICKTREE_OUT_OF_LINE std::uint32_t BlockTracker::learn_source(const Operation& operation,
                                                              event::Allocation allocation) {
  const auto named = [this](std::uint64_t site, SiteKind kind) {
    return site < named_.size() && process_.journal.sites[site].kind == kind ? named_[site] : 0;
  };
  const SourceKey key = {{operation.stack, allocation.site},
                         named(allocation.tag, SiteKind::kTag),
                         named(allocation.heap % (1U << format::kHeapNameBits), SiteKind::kHeap),
                         tells_threads_apart ? operation.stream : 0,
                         size_class_of(allocation.size),
                         is_in_window_,
                         selected_[operation.stream]};
  const auto [entry, is_new] =
      source_index_.try_emplace(key, static_cast<std::uint32_t>(sources.size()));
  if (is_new) sources.push_back({key});
  return entry->second;
}

TICKTREE_HOT_INLINE std::uint32_t BlockTracker::source_of(const Operation& operation,
                                                          const event::Allocation& allocation) {
  const std::uint64_t place = std::uint64_t{operation.stack} << 32 | allocation.site;
  const std::uint64_t rest =
      std::uint64_t{operation.stream} << 32 | allocation.tag << 8 | size_class_of(allocation.size);
  RecentSource& recent = recent_sources_[(place * kGolden + rest) * kGolden >> 54];
  if (recent.place != place || recent.rest != rest || recent.heap != allocation.heap) [[unlikely]]
    recent = {place, rest, allocation.heap, learn_source(operation, allocation)};
  return recent.source;
}

TICKTREE_HOT_INLINE void BlockTracker::change(std::uint32_t source, std::uint64_t amount) {
  const SourceKey& key = sources[source].key;
  sources[source].live.change(amount, peaks_);
  if (key.is_selected) {
    heaps[key.heap].change(amount);
    for (std::uint32_t tag = key.tag; tag; tag = names_.tags[tag].parent) tags[tag].change(amount);
  }
  if (!total_.change(amount)) return;
  ++peaks_;
  peak_ = {now_, total_.bytes};
}

// At the very end of a snapshot, the other half of what a thread did may be missing.
bool BlockTracker::has_every_thread() const {
  const std::uint64_t complete = process_.process.header.complete_ticks;
  return !complete || now_ <= complete;
}

TICKTREE_HOT_INLINE void BlockTracker::note_live_bytes() {
  if (is_in_window_) live_.add({now_, total_.bytes});
}

void BlockTracker::open_window() {
  is_in_window_ = true;
  recent_sources_ = {};
  for (Gauge& gauge : tags) gauge.peak = gauge.bytes;
  for (Gauge& gauge : heaps) gauge.peak = gauge.bytes;
  total_.peak = total_.bytes;
  ++peaks_;
  peak_ = {std::max(from_, process_.process.header.started.ticks), total_.bytes};
  if (from_) live_.add(peak_);
}

TICKTREE_HOT_INLINE BlockTracker::Freed& BlockTracker::freed_slot(std::uint64_t heap,
                                                                  std::uint64_t address) {
  // Blocks that are close in memory get slots that are close, and never the same one.
  return freed_[neighbourly_hash<kFreedBits + 4>(address, heap) % (1U << kFreedBits)];
}

void BlockTracker::nest(Block& block) {
  const auto after = nesting_.upper_bound({block.address, kDeepestNesting});
  Block* outer = after == nesting_.begin() ? nullptr : std::prev(after)->second;
  const auto holds = [&block](const Block& other) {
    const std::uint64_t offset = block.address - other.address;
    return other.heap != block.heap && offset < other.size && block.size <= other.size - offset &&
           block.size <= other.size - other.carved && other.depth < kDeepestNesting;
  };
  while (outer && !(block.heap && holds(*outer))) outer = outer->container;
  if (outer) {
    block.container = outer;
    block.depth = outer->depth + 1;
    outer->carved += block.size;
    change(outer->source, 0 - block.size);
    const std::uint64_t most = std::max(outer->most_carved, outer->carved);
    sources[outer->source].handed_on_bytes += most - outer->most_carved;
    outer->most_carved = most;
  }
  // If another block has this address and depth, this one is not listed, and so can contain none.
  if (!nesting_.try_emplace({block.address, block.depth}, &block).second && outer) {
    outer->carved -= block.size;
    change(outer->source, block.size);
    block.container = nullptr;
  }
}

TICKTREE_HOT_INLINE void BlockTracker::add(std::uint64_t heap, std::uint64_t address,
                                           std::uint64_t size, std::uint32_t source) {
  auto [block, is_new] = blocks_of(heap).insert(address);
  if (!is_new) {
    // The address is still live, so its free was not recorded.
    if (is_in_window_ && has_every_thread()) diagnostics.add(Diagnostic::kUnseenFrees);
    remove(*block, {}, true);
    block = blocks_of(heap).insert(address).first;
  }
  *block = {.heap = heap, .address = address, .size = size, .source = source};
  if (has_custom_heaps_) nest(*block);
  change(source, size);
  most_blocks_ = std::max(most_blocks_, ++live_blocks_);
}

void BlockTracker::remove_inner_blocks(const Block& block, Place place) {
  const auto listed = nesting_.find({block.address, block.depth});
  if (listed == nesting_.end() || listed->second != &block) return;
  std::vector<const Block*> inside;
  for (auto next = std::next(listed);
       next != nesting_.end() && next->first.first - block.address < block.size; ++next) {
    if (next->second->container == &block) inside.push_back(next->second);
  }
  for (const Block* inner : inside) remove(*inner, place, true);
  nesting_.erase(listed);
}

// Everything that a block's end takes but erasing it from its map.
TICKTREE_HOT_INLINE BlockTracker::Freed& BlockTracker::retire(const Block& block, Place place,
                                                              bool forgives) {
  change(block.source, 0 - block.size);
  if (block.container) {
    block.container->carved -= block.size;
    change(block.container->source, block.size);
  }
  // Field by field: gcc would put a whole one together on the stack, and stall on reading it back.
  Freed& freed = freed_slot(block.heap, block.address);
  freed.heap = block.heap;
  freed.address = block.address;
  freed.size = block.size;
  freed.source = block.source;
  freed.place = place;
  freed.forgives = forgives;
  freed.was_temporary = false;
  --live_blocks_;
  return freed;
}

TICKTREE_OUT_OF_LINE void BlockTracker::remove(const Block& block, Place place, bool forgives) {
  if (has_custom_heaps_) remove_inner_blocks(block, place);
  retire(*blocks_of(block.heap).erase(block.address), place, forgives);
}

void BlockTracker::apply(const Operation& operation, const event::DestroyHeap& destroy) {
  const std::uint64_t heap = destroy.heap;
  const Place place = {operation.stack, destroy.site};
  std::vector<std::uint64_t> addresses;
  blocks_of(heap).for_each([&](const Block& block) { addresses.push_back(block.address); });
  for (const std::uint64_t address : addresses) {
    // One may have gone with another heap's block that held it.
    if (const Block* block = blocks_of(heap).find(address)) remove(*block, place, false);
  }
  if (heap) blocks_.erase(heap);
}

TICKTREE_HOT_INLINE void BlockTracker::apply(const Operation& operation,
                                             const event::Allocation& allocation) {
  const std::uint64_t size = std::min(allocation.size, kLargestBlock);
  const std::uint32_t index = source_of(operation, allocation);
  Source& source = sources[index];
  ++source.costs.allocated.blocks;
  source.costs.allocated.bytes += size;
  source.costs.overhead_bytes += allocation.overhead;
  if (std::uint64_t& alignment = names_.heaps[source.key.heap].alignment;
      allocation.alignment > alignment)
    alignment = allocation.alignment;
  latest_[operation.stream] = {allocation.heap, allocation.address};
  add(allocation.heap, allocation.address, size, index);
}

TICKTREE_HOT_INLINE void BlockTracker::apply(const Operation& operation, const event::Free& free) {
  const Place place = {operation.stack, free.site};
  Blocks& blocks = blocks_of(free.heap);
  if (has_custom_heaps_) {
    if (const Block* block = blocks.find(free.address)) remove_inner_blocks(*block, place);
  }
  const Block* const block = blocks.erase(free.address);
  if (!block) return note_bad_free(operation, free);
  const bool is_temporary =
      std::exchange(latest_[operation.stream], {}) == std::pair(free.heap, free.address);
  sources[block->source].costs.temporaries += is_temporary;
  retire(*block, place, false).was_temporary = is_temporary;
}

TICKTREE_OUT_OF_LINE void BlockTracker::note_bad_free(const Operation& operation,
                                                      event::Free free) {
  const std::uint64_t address = free.address;
  const std::uint64_t heap = free.heap;
  const Place place = {operation.stack, free.site};
  Freed& freed = freed_slot(heap, address);
  const bool is_double = address && freed.heap == heap && freed.address == address;
  if (is_double && std::exchange(freed.forgives, false)) return;
  if ((!is_double && has_inherited_) || !is_in_window_ || !selected_[operation.stream]) return;
  if (!has_every_thread()) return;
  diagnostics.add(is_double ? Diagnostic::kDoubleFrees : Diagnostic::kUnknownFrees);
  const Misuse misuse =
      is_double ? Misuse{place, sources[freed.source].key.place, freed.place, true} : Misuse{place};
  if (misuses.size() >= kMostMisuses && !misuses.contains(misuse)) return;
  Amount& seen = misuses[misuse];
  seen = {seen.blocks + 1, is_double ? freed.size : 0};
}

void BlockTracker::apply(const Operation& /*operation*/, const event::Keep& keep) {
  const std::uint64_t address = keep.address;
  const Freed freed = std::exchange(freed_slot(0, address), {});
  if (!address || freed.heap || freed.address != address) return;
  sources[freed.source].costs.temporaries -= freed.was_temporary;
  add(0, address, freed.size, freed.source);
}

void BlockTracker::apply(const Operation& /*operation*/, const event::Resident& resident) {
  if (is_in_window_) resident_.add({now_, resident.bytes});
  if (!first_resident_bytes_) first_resident_bytes_ = resident.bytes;
  most_resident_bytes_ = std::max(most_resident_bytes_, resident.bytes);
}

void BlockTracker::apply(const Operation& /*operation*/, const event::Lost& lost) {
  if (Block* block = malloc_blocks_.find(lost.address))
    block->fate = lost.is_indirect ? Fate::kLostIndirectly : Fate::kLost;
}

void BlockTracker::apply(const Operation& /*operation*/, const event::Scanned& /*scanned*/) {
  summary.is_scanned = true;
}

bool BlockTracker::is_early(const Operation& operation) {
  const HeapEvent whole = operation.event();
  // The free of an inherited block would wait, and then take the next block at its address.
  if (const auto* free = std::get_if<event::Free>(&whole))
    return !has_inherited_ && !blocks_of(free->heap).find(free->address);
  const auto* allocation = std::get_if<event::Allocation>(&whole);
  return allocation && blocks_of(allocation->heap).find(allocation->address);
}

void BlockTracker::take(std::span<const Operation> operations) {
  for (const Operation& operation : operations) {
    now_ = std::max(now_, operation.ticks);
    if (!is_in_window_ && now_ >= from_) open_window();
    if (operation.other) [[unlikely]] {
      std::visit(
          [&]<typename Event>(const Event& heap_event) {
            apply(operation, heap_event);
            if constexpr (kChangesBlocks<Event>) note_live_bytes();
          },
          *operation.other);
      continue;
    }
    // Here the compiler knows that there is no tag and no heap.
    operation.is_free() ? apply(operation, operation.free())
                        : apply(operation, operation.allocation());
    note_live_bytes();
  }
}

// Says so if the process grew by far more than its tracked blocks can account for.
void BlockTracker::look_for_unseen_memory() {
  // Generous shares for what the allocator wastes, and for stacks and the runtime's own tables.
  constexpr std::uint64_t kAlways = 12U << 20;
  constexpr std::uint64_t kPerBlock = 160;
  constexpr std::uint64_t kPerSite = 1024;
  constexpr std::uint64_t kPerThread = 512U << 10;
  const bool is_whole_run = !process_.query.from_ns && !process_.query.to_ns;
  // The runtime notes the true peak at exit. The readings may have missed it, and count files too.
  const std::string noted = process_.journal.property("most_private_bytes");
  const std::uint64_t most =
      noted.empty() ? most_resident_bytes_ : std::strtoull(noted.c_str(), nullptr, 10);
  const std::uint64_t explained = first_resident_bytes_ + kAlways + 2 * total_.peak +
                                  kPerBlock * most_blocks_ + kPerSite * process_.site_count() +
                                  kPerThread * selected_.size();
  if (!is_whole_run || !first_resident_bytes_ || most <= explained ||
      (has_custom_heaps_ && noted.empty()))
    return;
  diagnostics.add(Diagnostic::kUnseenMemory, 1,
                  fmt::format("Process {} held {} MiB; its tracked blocks peaked at {} KiB.",
                              process_.info.pid, most >> 20, total_.peak >> 10));
}

void BlockTracker::close() {
  if (!is_in_window_) open_window();
  look_for_unseen_memory();
  for (const auto& [heap, blocks] : blocks_) {
    blocks.for_each([this](const Block& block) {
      const Block* outermost = &block;
      while (outermost->container) outermost = outermost->container;
      const Amount amount = {1, block.size - block.carved};
      HeapCosts& costs = sources[block.source].costs;
      costs.unfreed += amount;
      if (!summary.is_scanned || outermost->fate == Fate::kUnknown) return;
      costs.lost += amount;
      if (block.fate != Fate::kLost) costs.lost_indirectly += amount;
    });
  }
  for (Source& source : sources) {
    source.costs.allocated.bytes -= source.handed_on_bytes;
    if (!source.key.is_counted) source.costs = {};
    source.costs.at_peak_bytes = source.live.at_peak(peaks_);
  }
  const auto to_point = [this](const Series::Point& point) {
    return HeapPoint{process_.moment_of(point.ticks), point.bytes};
  };
  summary.peak = to_point(peak_);
  std::ranges::transform(live_.finish(), std::back_inserter(summary.live), to_point);
  std::ranges::transform(resident_.finish(), std::back_inserter(summary.resident), to_point);
}

}  // namespace ticktree::callgraph
