#include "runtime/stream/open_arguments.h"

namespace ticktree::runtime {
namespace {

OpenArguments::Entry* entry_of(OpenArguments& all, const Frame& frame, size_t depth,
                               uint64_t chunk) {
  OpenArguments::Entry* const entry =
      depth < OpenArguments::kDeepest ? all.by_depth + depth : nullptr;
  return entry && entry->size && entry->chunk == chunk && entry->entered == frame.entered ? entry
                                                                                          : nullptr;
}

}  // namespace

void set_arguments_aside(Thread& thread) {
  if (!thread.open_arguments) return;
  OpenArguments& all = *thread.open_arguments;
  ++all.turns;
  uint32_t used = 0;
  for_each_open_span(thread, [&](const Frame* first, const Frame* end) {
    for (size_t depth = 0; first + depth != end && depth < OpenArguments::kDeepest; ++depth) {
      OpenArguments::Entry* const entry =
          entry_of(all, first[depth], depth, thread.ring->header.start_ticks);
      if (!entry || used + entry->size > OpenArguments::kMostWords) continue;
      arch::copy_bytes(all.kept + used, thread.ring->words + entry->index,
                       entry->size * sizeof(format::Word));
      *entry = {entry->entered, all.turns, used, entry->size};
      used += entry->size;
    }
  });
}

void restate_arguments(Thread& thread, const Frame& frame, size_t depth) {
  OpenArguments* const all = thread.open_arguments;
  OpenArguments::Entry* const entry = all ? entry_of(*all, frame, depth, all->turns) : nullptr;
  if (!entry) return;
  const State state = thread.load_state();
  format::Word* const words = thread.ring->words + state.index();
  arch::copy_bytes(words + 1, all->kept + entry->index, entry->size * sizeof(format::Word));
  arch::store(*words, format::event_word(format::kRestatedArguments, thread.last_ticks));
  thread.state = state.after(1 + entry->size, 0).bits;
  *entry = {entry->entered, thread.ring->header.start_ticks, state.index() + 1, entry->size};
}

}  // namespace ticktree::runtime
