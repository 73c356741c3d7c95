// A fork may catch another thread at any instruction here. The child finds the locks open, and at
// worst a block listed twice.
#include "runtime/features/heap/live_blocks.h"

#include "runtime/features/heap/pages.h"
#include "runtime/os/os.h"

namespace ticktree::heap {
namespace {

constexpr size_t kShards = 64;
constexpr unsigned kAttemptsAtExit = 5000;  // About a second.

// Both fields are inverted, so that the scan takes neither for a pointer.
struct Entry {
  uintptr_t hidden_address;
  size_t hidden_size;
};

struct Table {
  size_t capacity;
  size_t used;

  Entry* entries() { return reinterpret_cast<Entry*>(this + 1); }
  static size_t bytes_for(size_t capacity) { return sizeof(Table) + capacity * sizeof(Entry); }
};

struct alignas(64) Latch {
  uint32_t is_held;
  uint32_t is_closing;
  int32_t moves;
};

Table* tables[kShards];
Latch* latches;
size_t latches_taken;
bool has_dropped;
TICKTREE_THREAD_LOCAL bool is_latching;

uint64_t hash_of(uintptr_t address) { return (address >> 4) * 0x9E3779B97F4A7C15; }
// Neighbours share a shard, so that each thread mostly keeps to its own.
size_t shard_of(uintptr_t address) { return hash_of(address >> 12) >> 58; }

bool take(Latch& latch, unsigned attempts) {
  for (unsigned attempt = 0; arch::load(latch.is_held) || arch::exchange(latch.is_held, 1);) {
    if (++attempt == attempts) return false;
    wait_a_little(attempt);
  }
  return true;
}

// A signal handler, or the exit that it calls, must not wait for the code that it interrupted.
template <typename Work>
void with_table_of(uintptr_t address, const Work& work) {
  if (arch::load(is_latching)) return arch::store(has_dropped, true);
  const size_t shard = shard_of(address);
  arch::store(is_latching, true);
  take(latches[shard], 0);
  work(tables[shard]);
  arch::store(latches[shard].is_held, 0);
  arch::store(is_latching, false);
}

bool await_moves(Latch& latch) {
  arch::exchange(latch.is_closing, 1);
  for (unsigned attempt = 0; arch::load(latch.moves) > 0; ++attempt) {
    if (attempt == kAttemptsAtExit) return false;
    wait_a_little(attempt);
  }
  return true;
}

// Small neighbours share a cache line, and by the hash's high bits a table that grows is copied in
// order. Otherwise each block of a large heap costs several cache misses.
size_t home_of(const Table& table, uintptr_t address) {
  constexpr uintptr_t kPerLine = 64 / sizeof(Entry);
  const size_t line = hash_of(address >> 3) >> (64 - __builtin_ctzll(table.capacity / kPerLine));
  return line * kPerLine + (address >> 5) % kPerLine;
}

size_t place_of(Table& table, uintptr_t address) {
  for (size_t at = home_of(table, address);; at = (at + 1) & (table.capacity - 1)) {
    const uintptr_t found = table.entries()[at].hidden_address;
    if (!found || found == ~address) return at;
  }
}

void write(Entry& entry, const Entry& value) {
  arch::store(entry.hidden_size, value.hidden_size);
  arch::store(entry.hidden_address, value.hidden_address);
}

bool make_room(Table*& table) {
  Table* const old = table;
  if (old && 2 * old->used < old->capacity) return true;
  const size_t capacity = old ? 2 * old->capacity : 128;
  auto* const larger = static_cast<Table*>(map_pages(Table::bytes_for(capacity)));
  if (!larger) return false;
  *larger = {capacity, old ? old->used : 0};
  for (size_t i = 0; old && i < old->capacity; ++i) {
    const Entry& entry = old->entries()[i];
    if (entry.hidden_address) larger->entries()[place_of(*larger, ~entry.hidden_address)] = entry;
  }
  arch::store(table, larger);
  if (old) unmap_pages(old, Table::bytes_for(old->capacity));
  return true;
}

void erase(Table& table, size_t hole) {
  Entry* const entries = table.entries();
  const size_t mask = table.capacity - 1;
  for (size_t at = (hole + 1) & mask; entries[at].hidden_address; at = (at + 1) & mask) {
    const size_t home = home_of(table, ~entries[at].hidden_address);
    if (((at - home) & mask) < ((at - hole) & mask)) continue;
    write(entries[hole], entries[at]);
    hole = at;
  }
  arch::store(entries[hole].hidden_address, 0);
  --table.used;
}

}  // namespace

bool open_live_blocks() {
  latches = static_cast<Latch*>(map_uninherited_pages(kShards * sizeof(Latch)));
  return latches;
}

void remember(uintptr_t address, size_t size) {
  with_table_of(address, [=](Table*& table) {
    if (!make_room(table)) return arch::store(has_dropped, true);
    // A heap that grows hands out its addresses in order.
    __builtin_prefetch(table->entries() + home_of(*table, address + 512), 1);
    Entry& entry = table->entries()[place_of(*table, address)];
    table->used += !entry.hidden_address;
    write(entry, {~address, ~size});
  });
}

size_t forget(uintptr_t address) {
  size_t size = 0;
  with_table_of(address, [&](Table* table) {
    const size_t at = table ? place_of(*table, address) : 0;
    if (!table || !table->entries()[at].hidden_address) return;
    size = ~table->entries()[at].hidden_size;
    erase(*table, at);
  });
  return size;
}

int32_t* Move::begin(uintptr_t address) {
  Latch& latch = latches[shard_of(address)];
  for (unsigned attempt = 0;;) {
    arch::fetch_add(latch.moves, 1);
    if (!arch::load(latch.is_closing)) return &latch.moves;
    arch::fetch_add(latch.moves, -1);
    while (arch::load(latch.is_closing)) wait_a_little(++attempt);
  }
}

// A holder may be stuck in a signal handler, so this does not wait for ever.
bool lock_live_blocks() {
  if (arch::load(is_latching)) return false;
  for (size_t shard = 0; shard < kShards; ++shard) {
    if (!await_moves(latches[shard])) return false;
  }
  while (latches_taken < kShards && take(latches[latches_taken], kAttemptsAtExit)) ++latches_taken;
  return latches_taken == kShards && !arch::load(has_dropped);
}

void unlock_live_blocks() {
  while (latches_taken) arch::store(latches[--latches_taken].is_held, 0);
  for (size_t shard = 0; shard < kShards; ++shard) arch::store(latches[shard].is_closing, 0);
}

size_t live_block_limit() {
  constexpr size_t kMiscountedByAFork = 64;
  size_t limit = 0;
  for (const Table* table : tables) limit += table ? table->used + kMiscountedByAFork : 0;
  return limit;
}

size_t copy_live_blocks(LiveBlock* blocks, size_t capacity) {
  size_t count = 0;
  for (Table* table : tables) {
    for (size_t i = 0; table && i < table->capacity && count < capacity; ++i) {
      const Entry& entry = table->entries()[i];
      if (entry.hidden_address) blocks[count++] = {~entry.hidden_address, ~entry.hidden_size};
    }
  }
  return count;
}

}  // namespace ticktree::heap
