#include "runtime/features/sampling/samples.h"

#include "runtime/base/containers.h"
#include "runtime/base/settings.h"
#include "runtime/features/adaptive/review.h"
#include "runtime/features/sampling/places.h"
#include "runtime/stream/stream.h"

namespace ticktree::runtime {

bool place_sample(Thread& thread, uintptr_t pc, format::event::Sample& sample) {
  if (thread.is_paused) return false;
  arch::fetch_add(process->sampled_ns, sample.ns);
  sample.place = format::kProfilerPlace;
  if (pc) {
    const Lock lock(gate.sites_lock);
    sample.place = place_id(pc);
  }
  if (sample.place != format::kProfilerPlace) return true;
  emit(thread, sample);
  if (settings.mutes) review_sample(thread, nullptr, 0, sample.ns);
  return false;
}

void record_walk(Thread& thread, const SampleWalk& walk, format::event::Sample sample) {
  sample.dead_frames = walk.dead_frames;
  {
    const Lock lock(gate.sites_lock);
    sample.stack = stack_id(walk.frames + 1, walk.size, walk.is_cut);
  }
  emit(thread, sample);
  // The last address lies in the recorded frame, unless the walk was cut.
  if (settings.mutes) review_sample(thread, walk.frames, walk.size + walk.is_cut, sample.ns);
}

}  // namespace ticktree::runtime
