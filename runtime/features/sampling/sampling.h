// Samples say where a thread's processor time goes between its hooks. They are events of its
// stream, so they survive what its ring does. Protected, unless marked.
#pragma once

#include "runtime/base/settings.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/stream/thread.h"

namespace ticktree::runtime {

#ifdef TICKTREE_HAS_SAMPLING

// At load: decides whether this process can be sampled without its noticing.
void prepare_sampling();
// As a recording starts: tells readers what was decided.
void open_sampling(bool is_forked_child);

// For the calling thread. Starting again does nothing.
void start_sampling_thread();
// `thread` is null if it has recorded nothing.
void stop_sampling_thread(Thread* thread);

// Now and then: takes the signal back if libc has claimed it since.
void keep_sampling();

// Under `ticktree run`, a program may have no hook that would start its recording, and so its first
// sample does.
void sample_without_hooks();
void follow_fork_without_hooks();  // In the child's fork handler, which is not protected.

#elif defined(_WIN64)

// `ticktree run` takes the samples, of the threads that have run a hook; see windows/inboxes.h.
void prepare_sampling();
void open_sampling(bool is_forked_child);
void start_sampling_thread(Thread& thread);
void stop_sampling_thread(Thread* thread);
inline void keep_sampling() {}
inline void sample_without_hooks() {}
inline void follow_fork_without_hooks() {}

#else

inline void prepare_sampling() {}
inline void open_sampling(bool /*is_forked_child*/) {
  if (settings.sampler == Sampler::kOff) return;
  flag(Diagnostic::kNotSampled);
  journal_property("not_sampled", text_of("Sampling needs glibc or 64-bit Windows."));
}
inline void start_sampling_thread() {}
inline void stop_sampling_thread(Thread* /*thread*/) {}
inline void keep_sampling() {}
inline void sample_without_hooks() {}
inline void follow_fork_without_hooks() {}

#endif

}  // namespace ticktree::runtime
