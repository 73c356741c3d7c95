#include "runtime/features/adaptive/review.h"

#include "runtime/base/containers.h"
#include "runtime/features/adaptive/muting.h"
#include "runtime/sites/sites.h"
#include "runtime/stream/stream.h"
#include "runtime/unwind/rules.h"
#include "trace/format/decoder.h"

namespace ticktree::runtime {

// The muted functions that a thread's samples have fallen beneath in the current period.
struct Review {
  static constexpr size_t kEntries = 120;
  struct Entry {
    uint32_t first;
    uint64_t ns;
    uint64_t calls;
    uint64_t seen_at;  // `sampled_ns`, as of the last sample that was added.
  };

  Entry entries[kEntries];
  uint64_t sampled_ns;
  uint32_t read_words;  // Of the ring: the counts in them have been added.
};

namespace {

// Of the thread's samples. Counts are also written out this often, which is how exactly --from and
// --to can cut them.
constexpr uint64_t kPeriodNs = 48'000'000;
// A function has to hold this part of a period, or its mean is too unsure and matters too little.
constexpr uint64_t kLeastShare = 8;

Review::Entry* entry_of(Review& review, uint32_t first, bool may_add) {
  for (size_t probe = 0; probe < 4; ++probe) {
    Review::Entry& entry = review.entries[(first + probe) % Review::kEntries];
    if (!entry.first && may_add) entry.first = first;
    if (entry.first == first) return &entry;
  }
  return nullptr;
}

struct CountReader : format::NullVisitor {
  Review& review;

  void tally(uint32_t site) { on({site, 1}); }
  void on(const format::event::Counted& counted) {
    if (Review::Entry* entry = entry_of(review, first_site_of(counted.site), false))
      entry->calls += counted.calls;
  }
};

void read_counts(Thread& thread, uint32_t size) {
  Review& review = *thread.review;
  const format::Ring& ring = *thread.ring;
  CountReader reader = {{}, review};
  if (review.read_words < size)
    format::Decoder().decode(ring.words + review.read_words, ring.words + size,
                             ring.header.start_ticks, false, site_count(), reader);
  review.read_words = size;
}

uint32_t muted_function_at(uintptr_t return_address) {
  const uintptr_t code_start = learn_rule(return_address).function;
  const Lock lock(gate.sites_lock);
  const KnownFunction* const known = function_at(code_start);
  return known && is_muted(known->first) ? known->first : 0;
}

}  // namespace

void review_sample(Thread& thread, const uintptr_t* frames, size_t count, uint64_t ns) {
  if (!thread.review)
    thread.review = static_cast<Review*>(os::Memory::allocate_for_good(sizeof(Review)));
  if (!thread.review) return;
  Review& review = *thread.review;
  review.sampled_ns += ns;
  const bool is_due = review.sampled_ns >= kPeriodNs;
  if (is_due) {
    emit_counts(thread);
    read_counts(thread, thread.load_state().index());
  }
  for (size_t i = 0; i < count; ++i) {
    const uint32_t first = muted_function_at(frames[i]);
    Review::Entry* const entry = first ? entry_of(review, first, true) : nullptr;
    if (!entry || entry->seen_at == review.sampled_ns) continue;  // Recursion counts once.
    entry->seen_at = review.sampled_ns;
    entry->ns += ns;
    // Only a function that is running now is sure to stay loaded while its code is restored.
    if (is_due && entry->ns >= kPeriodNs / kLeastShare)
      unmute_if_slow(first, ticks_in(entry->ns) / (entry->calls + 1), frames[i]);
  }
  if (!is_due) return;
  arch::zero_bytes(review.entries, sizeof review.entries);
  review.sampled_ns = 0;
}

void restart_review(Thread& thread) {
  if (thread.review) arch::zero_bytes(thread.review, sizeof(Review));
}

void review_full_ring(Thread& thread, uint32_t size) {
  if (!thread.review) return;
  read_counts(thread, size);
  thread.review->read_words = 0;
}

}  // namespace ticktree::runtime
