#include "runtime/features/snapshot/snapshot.h"

#include "runtime/hooks/protected.h"
#include "runtime/output/journal.h"
#include "runtime/output/slots.h"
#include "runtime/output/storage.h"
#include "runtime/stream/threads.h"

namespace ticktree::runtime {
namespace {

using format::kSegmentBytes;

struct RingCopy {
  uint64_t offset;
  format::Ring* ring;
};

void copy_ring(const format::Ring& live, format::Ring& copy) {
  for (unsigned attempt = 0; attempt < 1000; ++attempt) {
    const uint32_t stream = arch::load(live.header.stream);
    const uint32_t sequence = arch::load(live.header.sequence);
    copy.header = live.header;
    // In order, so that whatever lies before the first zero is whole.
    for (size_t i = 0; i < format::kRingWords; ++i) copy.words[i] = arch::load(live.words[i]);
    if (sequence != format::kDrainingRing && sequence == arch::load(live.header.sequence) &&
        stream == arch::load(live.header.stream))
      return;
    os::back_off(attempt + 200);
  }
  copy.header.sequence = format::kDrainingRing;
}

// The rings are read first and written last: each is then the tail of a stream whose earlier
// chunks are all in the copy, and readers ignore whatever was written after it.
bool copy_trace(os::File& file, Array<RingCopy>& rings, char* buffer) {
  const uint64_t complete_ticks = read_clock();
  for (const Thread* thread = first_thread(); thread; thread = thread->next) {
    if (!thread->segment.is_mapped()) continue;
    auto* copy = static_cast<format::Ring*>(os::Memory::allocate(sizeof(format::Ring)));
    if (!copy || !rings.push({thread->segment.offset + sizeof(format::ChunkHeader), copy}))
      return false;
    copy_ring(*static_cast<const format::Ring*>(thread->segment.payload), *copy);
  }
  const uint64_t written_size = arch::load(process->written_size);
  const uint64_t size = storage_size();
  for (uint64_t offset = 0; offset < size; offset += kSegmentBytes) {
    const size_t got = read_storage(offset, buffer, kSegmentBytes);
    if (offset == 0) {
      auto* header = reinterpret_cast<format::ProcessHeader*>(buffer + sizeof(format::FileHeader) +
                                                              sizeof(format::ChunkHeader));
      header->written_size = written_size;
      header->is_snapshot = 1;
      header->complete_ticks = complete_ticks;
      header->latest = read_clock_pair();
    }
    if (!got || !file.write(offset, buffer, got)) return false;
  }
  // The ring of a thread that started meanwhile may be ahead of its chunks in the copy.
  for (const Thread* thread = first_thread(); thread; thread = thread->next) {
    const format::EventsHeader unused = {};
    const uint64_t offset = thread->segment.offset + sizeof(format::ChunkHeader);
    if (thread->segment.is_mapped() && offset < size && !file.write(offset, &unused, sizeof unused))
      return false;
  }
  for (const RingCopy& copy : rings) {
    if (!file.write(copy.offset, copy.ring, sizeof *copy.ring)) return false;
  }
  return size;
}

bool snapshot(const char* path) {
  os::File file = {};
  if ((path ? file.create(path) : create_beside_output(file, ".snapshot")) !=
      os::File::Created::kYes)
    return false;
  Array<RingCopy> rings;
  auto* buffer = static_cast<char*>(os::Memory::allocate(kSegmentBytes));
  hold_all_slots();
  const bool copied = buffer && copy_trace(file, rings, buffer);
  release_all_slots();
  for (const RingCopy& copy : rings) os::Memory::release(copy.ring, sizeof *copy.ring);
  rings.release();
  if (buffer) os::Memory::release(buffer, kSegmentBytes);
  file.close();
  return copied;
}

}  // namespace

bool take_snapshot(const char* path) {
  bool taken = false;
  protect([&](Thread& /*thread*/) { taken = snapshot(path); });
  return taken;
}

}  // namespace ticktree::runtime
