#include "runtime/output/journal.h"

#include "runtime/os/text.h"
#include "runtime/output/live_segment.h"
#include "runtime/output/storage.h"

namespace ticktree::runtime {
namespace {

using format::RecordHeader;

constexpr size_t kSegmentPayload = format::kSegmentBytes - sizeof(format::ChunkHeader);

Array<uint8_t> records;
Array<uint8_t> draft;
size_t complete;   // Bytes of whole records: a fork may catch another thread half way.
size_t published;  // Bytes that are in `segment` or an earlier one.
bool is_open;
LiveSegment segment;
size_t segment_used;

void write_out_segment() {
  if (!segment_used) return;
  auto& chunk = static_cast<format::ChunkHeader*>(segment.payload)[-1];
  chunk.flags = 0;
  format::finish(chunk, segment.payload, static_cast<uint32_t>(segment_used));
  if (append_chunk(chunk, true)) segment_used = 0;
}

void leave_segment() {
  const LiveSegment left = segment;
  segment = {};
  if (!left.payload) return;
  void* const start = static_cast<format::ChunkHeader*>(left.payload) - 1;
  (left.is_mapped() ? os::unmap : os::Memory::release)(start, format::kSegmentBytes);
}

bool make_room(size_t size) {
  if (segment.payload && segment_used + size <= kSegmentPayload) return true;
  if (segment.payload && !segment.is_mapped()) {
    write_out_segment();
    return !segment_used;
  }
  leave_segment();
  segment = create_segment(format::ChunkType::kJournal);
  segment_used = 0;
  return segment.payload;
}

void publish() {
  while (is_open && published < complete) {
    const auto& record = reinterpret_cast<const RecordHeader&>(records[published]);
    const size_t size = format::record_extent(record.size);
    if (!make_room(size)) return;
    auto* copy =
        reinterpret_cast<RecordHeader*>(static_cast<uint8_t*>(segment.payload) + segment_used);
    arch::copy_bytes(&copy->checksum, &record.checksum, size - sizeof record.size);
    arch::store(copy->size, record.size);
    segment_used += size;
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
  // A forked child must not write to its parent's segment.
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
  leave_segment();
  publish();
}

void forget_journal() {
  const Lock lock(gate.journal_lock);
  is_open = false;
  leave_segment();
  records.release();
  complete = published = 0;
}

void flush_journal() {
  const Lock lock(gate.journal_lock);
  if (segment.is_mapped()) return;
  publish();
  write_out_segment();
}

}  // namespace ticktree::runtime
