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
size_t retired;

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
    if (os::thread_is_gone(thread->ring->header.thread_id)) return thread;
    push_ending(*thread);
    if (is_last) break;
  }
  return nullptr;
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
  if (Thread* ended = arch::load(gate.started) ? take_ended() : nullptr) return ended;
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
  if (settings.mode == format::Mode::kSummary && retired++ < kSummarizedThreadsKeptApart) return;
  push_ending(thread);
}

void disown_threads() {
  const Lock lock(gate.threads_lock);
  oldest_ending = nullptr;
  for (Thread* thread = all; thread; thread = thread->next) {
    // Its mapping would keep the parent's file looking busy.
    if (thread->segment.is_mapped())
      os::make_private(static_cast<format::ChunkHeader*>(thread->segment.payload) - 1,
                       format::kSegmentBytes);
    thread->ring = &closed_ring;
    thread->segment = {};
    thread->summary = nullptr;
    thread->is_ending = false;
  }
}

Thread* first_thread() { return arch::load(all); }

}  // namespace ticktree::runtime
