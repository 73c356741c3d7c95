#include "runtime/hooks/protected.h"

#include "runtime/base/upcalls.h"
#include "runtime/stack/pause.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/stream.h"
#include "runtime/stream/threads.h"

namespace ticktree::runtime {
namespace {

struct Job {
  HookShape shape;
  void (*work)(Thread&, const void*);
  const void* context;
  Thread* thread;
  uint64_t began;  // 0 if the clock was not known yet.
  bool is_new;
  uint64_t before = 0;  // What upcall::before_protection returned.
};

bool open_thread(Thread& thread) {
  const uint64_t began = thread.now;
  const bool is_reused = thread.segment.payload;
  // The frames that the earlier thread left open end with its last event.
  if (is_reused) thread.now = thread.last_ticks;
  return open_stacks(thread, is_reused) && open_stream(thread, began);
}

// False if the thread cannot be recorded.
bool do_job(const Job& job) {
  Thread& thread = *job.thread;
  const Presence presence;
  if (!is_dormant()) upcall::start_recording(job.shape);
  if (is_dormant()) {
    if (job.is_new) os::watch_this_thread();
    return true;
  }
  if (!arch::load(gate.recording)) return false;
  if (!arch::load(process->paused)) upcall::wake();
  // A host may take a thread's restartable sequences over for itself.
  if (arch::load(gate.restart_offset) && !os::restart_offset()) arch::store(gate.restart_offset, 0);
  thread.now = job.began > thread.last_ticks ? job.began : thread.last_ticks;
  follow_waking(thread, job.is_new);
  if ((job.is_new || !thread.segment.payload) && !open_thread(thread)) {
    count(Diagnostic::kLostThreads);
    return false;
  }
  if constexpr (os::kMarksHandledFaults) thread.ring->header.aborted = 0;
  give_up_if_stolen(thread);
  upcall::on_protection_begin(thread, job.before);
  follow_pause(thread);
  job.work(thread, job.context);
  upcall::on_protection_end(thread);
  leave_protection(thread);
  return true;
}

void run_job(void* argument) {
  const Job& job = *static_cast<const Job*>(argument);
  // libc may call the host's instrumented allocator on our behalf.
  this_thread = &ignored_thread;
  const bool is_recorded = do_job(job);
  upcall::after_protection();
  if (is_recorded) this_thread = job.thread;
}

// A new thread has no stack of ours yet, so this much runs on the host's.
void adopt_and_run(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  job.thread = this_thread;  // A signal handler may have got here first.
  if (job.thread == &ignored_thread) return;
  job.is_new = job.thread == &unknown_thread;
  if (job.is_new) job.thread = adopt_thread();
  if (job.thread) return ticktree_call_on_stack(&job, run_job, job.thread);
  this_thread = &ignored_thread;
  if (arch::load(gate.recording)) count(Diagnostic::kLostThreads);
}

}  // namespace

void run_protected(HookShape shape, void (*work)(Thread&, const void*), const void* context) {
  Thread* const thread = this_thread;
  // Null while the loader is still relocating, when an instrumented ifunc resolver may run.
  if (!thread || thread == &ignored_thread) return;
  if (thread->is_calibrating) return work(*thread, context);
  if (is_dormant()) return;
  Job job = {shape, work, context, thread, arch::load(gate.recording) ? read_clock() : 0, false};
  job.before = upcall::before_protection(*thread);
  if (thread == &unknown_thread) {
    os::call_protected(adopt_and_run, &job, nullptr);
  } else {
    os::call_protected(run_job, &job, thread);
  }
}

}  // namespace ticktree::runtime
