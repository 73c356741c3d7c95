// The one file of the runtime that uses floating point, for the statistics of values. It only runs
// protected, where the host's float state is put aside.
#include "runtime/stream/summary.h"

#include "runtime/base/settings.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/output/slots.h"
#include "runtime/output/storage.h"
#include "runtime/sites/sites.h"
#include "runtime/stream/slowest.h"
#include "trace/format/totals.h"

namespace ticktree::runtime {

struct Summary {
  struct Host : os::Memory {
    RecentChunks* recent;

    static uint32_t function_of(uint32_t site) {
      return site_facts[site].marks & SiteFacts::kIsIndirect ? site : first_site_of(site);
    }
    static uint16_t state_below(uint16_t /*state*/, uint32_t /*key*/) { return 0; }
    static bool measures(uint16_t /*state*/) { return true; }
    void ended(uint32_t key, uint64_t ticks, uint64_t began) const {
      if (recent && (site_facts[key].marks & SiteFacts::kKeepsSlowest))
        offer_slow_call(*recent, ticks, began);
    }
  };

  explicit Summary(uint32_t max_nodes)
      : builder({{}, keeps_any_slowest() ? &recent : nullptr}, process->hook_cost, false,
                max_nodes) {}
  static void* operator new(size_t size) noexcept { return os::Memory::allocate_for_good(size); }
  static void operator delete(void* block) { os::Memory::release(block, sizeof(Summary)); }

  RecentChunks recent = {};
  format::TreeBuilder<Host> builder;
  format::TotalsHeader header = {};
  uint32_t next_sequence = 0;
  uint64_t words_in_memory_only = 0;
  uint64_t words_counted_lost = 0;
  Array<uint8_t> bytes;     // The last tree saved, after room for a chunk header.
  Array<uint64_t> saved;    // The slots that hold it.
  Array<uint64_t> saving;   // Those of the next one.
  Array<uint64_t> unsaved;  // Those of the chunks since.
};

namespace {

using format::ChunkHeader;

constexpr size_t kPartBytes = format::kSegmentBytes - sizeof(ChunkHeader);
constexpr uint32_t kMostNodes = 1U << 18;
constexpr uint32_t kFewestNodes = 1U << 11;
// A tree this small is quicker to save than a chunk is to write.
constexpr size_t kSmallTreeBytes = 8U << 10;
// Saving a larger one is put off until this many chunks have been written for each of its parts.
constexpr size_t kChunksPerPart = 16;

// Enough slots for two trees to be saved at once.
size_t slots_for_saving;

// Leaves room for two copies of a tree that has overflowed, at some 16 bytes a node.
uint32_t node_limit() {
  const uint64_t share = settings.mode == format::Mode::kSummary ? 256 : 2048;
  const uint64_t nodes = settings.max_size / share;
  return nodes > kMostNodes     ? kMostNodes
         : nodes < kFewestNodes ? kFewestNodes
                                : static_cast<uint32_t>(nodes);
}

void release_all(Array<uint64_t>& slots) {
  for (const uint64_t slot : slots) release_slot(slot);
  slots.shrink_to(0);
}

bool write_parts(Summary& summary, const format::EventsHeader& ring) {
  const size_t size = summary.bytes.size() - sizeof(ChunkHeader);
  const auto parts = static_cast<uint16_t>((size + kPartBytes - 1) / kPartBytes);
  if (arch::load(slots_for_saving) < 2U * parts) arch::store(slots_for_saving, 2U * parts);
  for (uint16_t part = 0; part < parts; ++part) {
    const uint64_t slot = take_essential_slot();
    if (!slot || !summary.saving.push(slot)) return false;
    // Each header overwrites the end of the part before, which is already out.
    auto& chunk = reinterpret_cast<ChunkHeader&>(summary.bytes[part * kPartBytes]);
    chunk = {.type = format::ChunkType::kTotals,
             .flags = format::kFillsSegment,
             .stream = ring.stream,
             .sequence = summary.next_sequence,
             .part = part,
             .parts = parts,
             .written = read_clock_pair()};
    const size_t left = size - part * kPartBytes;
    format::finish(chunk, &chunk + 1, static_cast<uint32_t>(left < kPartBytes ? left : kPartBytes));
    if (!write_slot(slot, chunk)) return false;
  }
  return true;
}

bool save(Summary& summary, const format::EventsHeader& ring) {
  summary.header.thread_id = ring.thread_id;
  summary.header.earlier_threads = ring.earlier_threads;
  summary.header.thread_name = text_of(ring.thread_name, sizeof ring.thread_name);
  summary.bytes.shrink_to(0);
  bool failed = !summary.bytes.grow_to(sizeof(ChunkHeader));
  format::FieldWriter out(ByteSink{&summary.bytes, &failed});
  summary.header.save(out);
  summary.builder.save(out);
  if (failed || !write_parts(summary, ring)) {
    release_all(summary.saving);
    return false;
  }
  // Only now is the older tree, with the chunks since, no longer needed.
  release_all(summary.saved);
  release_all(summary.unsaved);
  const Array<uint64_t> emptied = summary.saved;
  summary.saved = summary.saving;
  summary.saving = emptied;
  return true;
}

// What a failed save leaves in memory counts as lost, until a later one gets through.
void save_or_count(Summary& summary, const format::EventsHeader& ring) {
  if (save(summary, ring)) {
    count(Diagnostic::kLostEvents, 0 - summary.words_counted_lost);
    summary.words_in_memory_only = 0;
  } else {
    count_lost_events(summary.words_in_memory_only - summary.words_counted_lost);
  }
  summary.words_counted_lost = summary.words_in_memory_only;
}

bool write_events(Summary& summary, format::Ring& ring, uint32_t size) {
  const bool may_grow = settings.mode == format::Mode::kSummary;
  const uint64_t slot = take_slot(may_grow ? 0 : arch::load(slots_for_saving) + 1, may_grow);
  if (!slot) return false;
  if (!write_slot(slot, prepare_outgoing(ring, size, format::kFillsSegment)) ||
      !summary.unsaved.push(slot)) {
    release_slot(slot);
    return false;
  }
  if (keeps_any_slowest()) remember_chunk(summary.recent, slot, ring.header.start_ticks);
  return true;
}

}  // namespace

bool summarize(Thread& thread, uint32_t size) {
  format::Ring& ring = *thread.ring;
  const bool is_first = !thread.summary;
  if (is_first) thread.summary = new Summary(node_limit());
  if (!thread.summary) return false;
  Summary& summary = *thread.summary;
  if (is_first) {
    summary.header.first_sequence = ring.header.sequence;
    summary.header.first_ticks = ring.header.start_ticks;
    summary.builder.jump_to(ring.header.start_ticks);
  }

  const bool wants_events = settings.mode != format::Mode::kSummary || keeps_any_slowest() ||
                            summary.bytes.size() > kSmallTreeBytes;
  const bool is_written = wants_events && write_events(summary, ring, size);
  const uint32_t sites = site_count();
  if (!summary.builder.prepare(sites, size)) return false;
  summary.builder.set_cost(process->hook_cost);
  summary.header.decoder.decode(ring.words, ring.words + size, ring.header.start_ticks, !is_first,
                                sites, summary.builder);
  summary.next_sequence = ring.header.sequence + 1;
  if (!is_written) summary.words_in_memory_only += size;
  if (summary.words_in_memory_only ||
      summary.unsaved.size() >= kChunksPerPart * summary.saved.size())
    save_or_count(summary, ring.header);
  return true;
}

void discard_summary(Thread& thread) {
  Summary* const summary = thread.summary;
  if (!summary) return;
  thread.summary = nullptr;
  summary->bytes.release();
  summary->saved.release();
  summary->saving.release();
  summary->unsaved.release();
  delete summary;
}

void retry_save(Thread& thread) {
  if (thread.summary && thread.summary->words_in_memory_only)
    save_or_count(*thread.summary, thread.ring->header);
}

}  // namespace ticktree::runtime
