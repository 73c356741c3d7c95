#include "runtime/protected.h"

#include "runtime/stacks.h"
#include "runtime/stream.h"
#include "runtime/threads.h"

namespace ticktree::runtime {
namespace {

struct Job {
  HookShape shape;
  void (*work)(Thread&, const void*);
  const void* context;
  Thread* thread;
  uint64_t began;  // 0 if the clock was not known yet.
  bool is_new;
  uint64_t switches = 0;  // The position of the thread's context switches when it began.
};

void run_job(void* argument) {
  const Job& job = *static_cast<const Job*>(argument);
  Thread& thread = *job.thread;
  // libc may call the host's instrumented allocator on our behalf.
  this_thread = &ignored_thread;
  start_recording(job.shape);
  if (!arch::load(gate.recording)) return;
  thread.now = job.began > thread.last_ticks ? job.began : thread.last_ticks;
  if ((job.is_new || !thread.block.payload) && !open_stream(thread))
    return count(Diagnostic::kLostThreads);
  if constexpr (os::kMarksHandledFaults) thread.ring->header.aborted = 0;
  give_up_if_stolen(thread);
  if (thread.cpu_watch.is_on) record_off_cpu(thread, job.switches);
  follow_pause(thread);
  job.work(thread, job.context);
  if (thread.cpu_watch.is_on) restart_cpu_watch(thread);
  leave_protection(thread);
  this_thread = &thread;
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
  Job job = {shape, work, context, thread, arch::load(gate.recording) ? read_clock() : 0, false};
  if (thread->cpu_watch.is_on) job.switches = switch_position(*thread);
  if (thread == &unknown_thread) {
    os::call_protected(adopt_and_run, &job, nullptr);
  } else {
    os::call_protected(run_job, &job, thread);
  }
}

}  // namespace ticktree::runtime
