#include "runtime/journal.h"

#include "runtime/storage.h"
#include "runtime/text.h"

namespace ticktree::runtime {
namespace {

using format::RecordHeader;

constexpr size_t kBlockPayload = format::kSegmentBytes - sizeof(format::ChunkHeader);

Array<uint8_t> records;
Array<uint8_t> draft;
size_t complete;   // Bytes of whole records: a fork may catch another thread half way.
size_t published;  // Bytes that are in `block` or an earlier one.
bool is_open;
Block block;
size_t block_used;

void write_out_block() {
  if (!block_used) return;
  auto& chunk = static_cast<format::ChunkHeader*>(block.payload)[-1];
  chunk.flags = 0;
  format::finish(chunk, block.payload, static_cast<uint32_t>(block_used));
  if (append_chunk(chunk, true)) block_used = 0;
}

bool make_room(size_t size) {
  if (block.payload && block_used + size <= kBlockPayload) return true;
  if (block.payload && !block.is_mapped()) {
    write_out_block();
    return !block_used;
  }
  block = create_block(format::ChunkType::kJournal);
  block_used = 0;
  return block.payload;
}

void publish() {
  while (is_open && published < complete) {
    const auto& record = reinterpret_cast<const RecordHeader&>(records[published]);
    const size_t size = format::record_extent(record.size);
    if (!make_room(size)) return;
    auto* copy = reinterpret_cast<RecordHeader*>(static_cast<uint8_t*>(block.payload) + block_used);
    arch::copy_bytes(&copy->checksum, &record.checksum, size - sizeof record.size);
    arch::store(copy->size, record.size);
    block_used += size;
    published += size;
  }
}

}  // namespace

JournalRecord::JournalRecord(format::RecordType type)
    : out(ByteSink{&draft, &failed_}), lock_(gate.journal_lock) {
  draft.shrink_to(0);
  out.numbers(type);
}

JournalRecord::~JournalRecord() {
  const size_t extent = format::record_extent(draft.size());
  if (failed_ || !records.grow_to(complete + extent)) return;
  auto* record = reinterpret_cast<RecordHeader*>(&records[complete]);
  *record = {static_cast<uint32_t>(draft.size()),
             static_cast<uint32_t>(format::checksum(draft.begin(), draft.size()))};
  arch::copy_bytes(record + 1, draft.begin(), draft.size());
  arch::store(complete, complete + extent);
  // A forked child must not write to its parent's block.
  if (arch::load(gate.recording)) publish();
}

void journal_property(const char* name, Text value) {
  if (!value.size) return;
  JournalRecord record(format::RecordType::kProperty);
  record.out.text(text_of(name));
  record.out.text(
      {value.data, value.size < format::kMaxTextBytes ? value.size : format::kMaxTextBytes});
}

void open_journal() {
  const Lock lock(gate.journal_lock);
  is_open = true;
  published = 0;
  block = {};
  publish();
}

void flush_journal() {
  const Lock lock(gate.journal_lock);
  if (block.is_mapped()) return;
  publish();
  write_out_block();
}

}  // namespace ticktree::runtime
