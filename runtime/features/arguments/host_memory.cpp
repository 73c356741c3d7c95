#include "runtime/features/arguments/host_memory.h"

#include "runtime/os/text.h"

namespace ticktree::runtime {
namespace {

using format::load_unaligned;
using format::PayloadWriter;

// Returns how many bytes came before the first zero. It may copy up to seven more.
TICKTREE_ALWAYS_INLINE size_t copy_until_zero(uint8_t* to, const uint8_t* from, size_t size) {
  size_t done = 0;
  for (; done + 8 <= size; done += 8) {
    const auto word = load_unaligned<uint64_t>(from + done);
    PayloadWriter::store(to + done, word);
    if (const size_t before = bytes_before_zero(word); before < 8) return done + before;
  }
  for (; done < size && (to[done] = from[done]); ++done) {
  }
  return done;
}

// `size` bytes have been copied. If that is more than there is room for, the text is cut.
TICKTREE_ALWAYS_INLINE void end_copied_text(PayloadWriter& out, size_t size, bool is_cut) {
  const Text kept =
      cut_to({reinterpret_cast<const char*>(out.text_place()), size}, out.text_room());
  out.end_text(kept.size, is_cut || kept.size < size);
}

}  // namespace

StableMemory stable_memory = {0, 0, {UINTPTR_MAX, 0}, {}};

const uint8_t* HostMemory::fetch_slowly(uintptr_t address, size_t& size, uint8_t* copy) {
  constexpr size_t kSmallestPage = 4096;
  if (address < kSmallestPage) return nullptr;
  if (!slow_since_ && arch::load(gate.recording)) slow_since_ = read_clock();
  if (const size_t in_page = kSmallestPage - address % kSmallestPage; size > in_page)
    size = in_page;
  return fetch_through_system(address, size, copy);
}

void HostMemory::record_system_time() const {
  Thread* const thread = this_thread;
  if (!get_in_order(thread) || thread->is_paused) return;
  const State state = thread->load_state();
  const uint64_t now = read_clock();
  if (now <= slow_since_ || now < thread->last_ticks) return;
  const uint64_t high_bits = format::clock_field(now, thread->ring->header.start_ticks);
  try_commit(*thread, state, {*thread, now, format::event::Clock{high_bits, now - slow_since_}}, 0);
}

bool HostMemory::load(uintptr_t address, size_t size, uint64_t& number) {
  number = 0;
  for (size_t done = 0; done < size;) {
    uint8_t copy[sizeof number];
    size_t piece = size - done;
    const uint8_t* const bytes = fetch(address + done, piece, copy);
    if (!bytes) return false;
    if (piece == sizeof number) return number = load_unaligned<uint64_t>(bytes), true;
    for (size_t i = 0; i < piece; ++i) number |= uint64_t{bytes[i]} << 8 * done++;
  }
  return true;
}

void HostMemory::add_c_string(uintptr_t address, uint64_t size, PayloadWriter& out) {
  if (!address) return out.tag(format::kNullItem);
  const size_t wanted = size <= out.text_room() ? static_cast<size_t>(size) : out.text_room() + 1;
  uint8_t* const place = out.text_place();
  size_t done = 0;
  while (done < wanted) {
    size_t piece = wanted - done;
    const uint8_t* const bytes = fetch(address + done, piece, place + done);
    if (!bytes) return done ? end_copied_text(out, done, true) : out.tag(format::kUnknownItem);
    const size_t copied = copy_until_zero(place + done, bytes, piece);
    done += copied;
    if (copied < piece) break;
  }
  end_copied_text(out, done, false);
}

void HostMemory::add_counted_text(uintptr_t address, uint64_t size, PayloadWriter& out) {
  const size_t wanted = size <= out.text_room() ? static_cast<size_t>(size) : out.text_room() + 1;
  uint8_t* const place = out.text_place();
  for (size_t done = 0; done < wanted;) {
    size_t piece = wanted - done;
    const uint8_t* bytes = fetch(address + done, piece, place + done);
    if (!bytes) return out.tag(address ? format::kUnknownItem : format::kNullItem);
    for (; piece >= 8; piece -= 8, bytes += 8, done += 8)
      PayloadWriter::store(arch::opaque(place + done), load_unaligned<uint64_t>(bytes));
    for (; piece; --piece) *arch::opaque(place + done++) = *bytes++;
  }
  end_copied_text(out, wanted, false);
}

}  // namespace ticktree::runtime
