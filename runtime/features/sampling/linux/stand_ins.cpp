// Three functions of libc that sampling has to hear of. Only in the shared library. As in
// features/crash, neither is a default version, so programs still link against libc's.
//
// pthread_create, since a thread of a library that was not rebuilt may never call a hook.
// pthread_cancel, which takes our signal the first time.
// sigaltstack, so that the program is not told of the stack that we have lent its thread.
#include <errno.h>
#include <pthread.h>

#include "runtime/features/sampling/linux/sampler.h"
#include "runtime/features/sampling/linux/signal.h"
#include "runtime/features/sampling/sampling.h"
#include "runtime/os/linux/stand_in.h"
#include "runtime/os/linux/syscall.h"

namespace {

using namespace ticktree;
using runtime::this_sampler;
using runtime::ThreadSampler;

template <typename Work>
TICKTREE_NOINLINE void with_signals_blocked(Work work) {
  os::call_protected([](void* context) { (*static_cast<Work*>(context))(); }, &work, nullptr);
}

TICKTREE_NOINLINE void adopt(ThreadSampler& sampler) {
  sampler.argument = nullptr;  // Or the leak scan would find it here.
  with_signals_blocked([&sampler] {
    // A signal handler's hook may have come first.
    if (this_sampler) return runtime::give_back_sampler(sampler);
    this_sampler = &sampler;
    os::watch_this_thread();
    runtime::start_sampling_thread();
  });
}

// It ends in a jump, and so leaves no frame of ours on the thread's stack.
void* start_sampled_thread(void* context) {
  ThreadSampler& sampler = *static_cast<ThreadSampler*>(context);
  void* (*const start)(void*) = sampler.start;
  void* const argument = sampler.argument;
  adopt(sampler);
  return start(argument);
}

}  // namespace

asm(".symver ticktree_libc_pthread_create, pthread_create@" TICKTREE_GLIBC_VERSION
    "\n"
    ".symver ticktree_libc_new_pthread_create, pthread_create@GLIBC_2.34\n"
    ".symver ticktree_libc_pthread_cancel, pthread_cancel@" TICKTREE_GLIBC_VERSION
    "\n"
    ".symver ticktree_libc_new_pthread_cancel, pthread_cancel@GLIBC_2.34\n"
    ".symver ticktree_libc_sigaltstack, sigaltstack@" TICKTREE_GLIBC_VERSION);

TICKTREE_EXPORT int ticktree_libc_pthread_create(pthread_t* thread,
                                                 const pthread_attr_t* attributes,
                                                 void* (*start)(void*), void* argument) {
  static decltype(&pthread_create) next;
  if (!arch::load(next)) os::find_in_libc(next, "pthread_create");
  ThreadSampler* sampler = nullptr;
  if (runtime::samples_new_threads())
    with_signals_blocked([&sampler] { sampler = runtime::take_sampler(); });
  if (!sampler) return next(thread, attributes, start, argument);
  sampler->start = start;
  sampler->argument = argument;
  const int error = next(thread, attributes, start_sampled_thread, sampler);
  if (error) with_signals_blocked([sampler] { runtime::give_back_sampler(*sampler); });
  return error;
}

TICKTREE_EXPORT int ticktree_libc_new_pthread_create(pthread_t*, const pthread_attr_t*,
                                                     void* (*)(void*), void*)
    __attribute__((alias("ticktree_libc_pthread_create")));

TICKTREE_EXPORT int ticktree_libc_pthread_cancel(pthread_t thread) {
  static decltype(&pthread_cancel) next;
  if (!arch::load(next)) os::find_in_libc(next, "pthread_cancel");
  const int error = next(thread);
  with_signals_blocked(runtime::keep_sampling);
  return error;
}

TICKTREE_EXPORT int ticktree_libc_new_pthread_cancel(pthread_t)
    __attribute__((alias("ticktree_libc_pthread_cancel")));

TICKTREE_EXPORT int ticktree_libc_sigaltstack(const stack_t* wanted, stack_t* before) {
  long result = 0;
  with_signals_blocked([&] {
    result = os::system_call(SYS_sigaltstack, wanted, before);
    ThreadSampler* const sampler = this_sampler;
    if (result != 0 || !sampler) return;
    if (before && before->ss_sp == sampler->stack().ss_sp) *before = {nullptr, SS_DISABLE, 0};
    if (!wanted || !sampler->process_id) return;
    stack_t now = runtime::current_signal_stack();
    const bool has_none = now.ss_flags & SS_DISABLE;
    runtime::follow_signal_stack(now);
    if (has_none) runtime::set_signal_stack(now);
  });
  if (result != 0) errno = static_cast<int>(-result);
  return result == 0 ? 0 : -1;
}
