#include "runtime/stream/threads.h"

#include "runtime/base/settings.h"

namespace ticktree::runtime {
namespace {

// In a summary a reused thread shares its predecessor's tree, so the first few are kept apart.
constexpr size_t kSummarizedThreadsKeptApart = 32;
constexpr size_t kCandidatesTried = 8;

format::Ring closed_ring;
Frame stand_in_frames[2];

Thread* all;
Thread* oldest_ending;
Thread* newest_ending;
Thread* kept_apart;
size_t retired;
uint32_t closed_in;  // The last process to call `close_rings`.

void push_ending(Thread& thread) {
  thread.next_ending = nullptr;
  (oldest_ending ? newest_ending->next_ending : oldest_ending) = &thread;
  newest_ending = &thread;
}

Thread* take_ended() {
  const Lock lock(gate.threads_lock);
  for (size_t tried = 0; oldest_ending && tried < kCandidatesTried; ++tried) {
    Thread* const thread = oldest_ending;
    const bool is_last = thread == newest_ending;
    oldest_ending = thread->next_ending;
    if (os::thread_is_gone(thread->ending_id)) {
      thread->is_ending = false;
      return thread;
    }
    push_ending(*thread);
    if (is_last) break;
  }
  return nullptr;
}

void close_ring(Thread& thread) {
  arch::store(thread.ring, &closed_ring);
  if (!thread.segment.payload) return;
  thread.closed_segment = static_cast<format::ChunkHeader*>(thread.segment.payload) - 1;
  // Its mapping would keep the file looking busy.
  if (thread.segment.is_mapped()) os::make_private(thread.closed_segment, format::kSegmentBytes);
  thread.segment = {};
}

}  // namespace

uint32_t ring_limit = kWholeRingLimit;
uint32_t adoptions;
Thread unknown_thread;
Thread ignored_thread;
TICKTREE_THREAD_LOCAL os::PerThread<Thread*> this_thread = &unknown_thread;

void prepare_stand_ins() {
  stand_in_frames[0].function = ~uintptr_t{0};
  stand_in_frames[1].key = kCeiling;
  unknown_thread.ring = ignored_thread.ring = &closed_ring;
  unknown_thread.state = ignored_thread.state = State(stand_in_frames, 0, 0).bits;
}

Thread* adopt_thread() {
  arch::fetch_add(adoptions, 1);
  // A forked child's list is its parent's until it starts. Between two attachments it is our own.
  const bool may_reuse = arch::load(gate.started) || (closed_in && closed_in == os::process_id());
  if (Thread* ended = may_reuse ? take_ended() : nullptr) return ended;
  auto* memory =
      static_cast<char*>(os::Memory::allocate_for_good(kProtectedStackBytes + sizeof(Thread)));
  if (!memory) return nullptr;
  auto* thread = reinterpret_cast<Thread*>(memory + kProtectedStackBytes);
  thread->ring = &closed_ring;
  thread->state = State(stand_in_frames, 0, 0).bits;
  const Lock lock(gate.threads_lock);
  thread->next = all;
  arch::store(all, thread);
  return thread;
}

void retire_thread(Thread& thread) {
  const Lock lock(gate.threads_lock);
  if (thread.is_ending) return;
  thread.is_ending = true;
  thread.ending_id = os::thread_id();
  if (settings.mode == format::Mode::kSummary && thread.segment.payload &&
      retired++ < kSummarizedThreadsKeptApart) {
    thread.next_ending = kept_apart;
    kept_apart = &thread;
  } else {
    push_ending(thread);
  }
}

void disown_threads() {
  const Lock lock(gate.threads_lock);
  oldest_ending = kept_apart = nullptr;
  for (Thread* thread = all; thread; thread = thread->next) {
    close_ring(*thread);
    thread->summary = nullptr;
    thread->is_ending = false;
  }
}

void close_rings() {
  const Lock lock(gate.threads_lock);
  for (Thread* thread = all; thread; thread = thread->next) {
    close_ring(*thread);
    thread->has_own_name = false;
  }
  while (Thread* const thread = kept_apart) {
    kept_apart = thread->next_ending;
    push_ending(*thread);
  }
  retired = 0;
  closed_in = os::process_id();
}

void distrust_frames() {
  for (Thread* thread = first_thread(); thread; thread = thread->next)
    arch::store(thread->low, ~uintptr_t{0});
}

Thread* first_thread() { return arch::load(all); }

}  // namespace ticktree::runtime
