#include "runtime/features/sampling/linux/sampler.h"

#include <unistd.h>

#include "runtime/base/containers.h"
#include "runtime/base/debug_log.h"
#include "runtime/base/upcalls.h"
#include "runtime/features/sampling/linux/interrupted_code.h"
#include "runtime/features/sampling/linux/interrupted_wait.h"
#include "runtime/features/sampling/linux/signal.h"
#include "runtime/features/sampling/places.h"
#include "runtime/features/sampling/sampling.h"
#include "runtime/hooks/protected.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/sites/facts.h"
#include "runtime/stream/stream.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers chose these names.
TICKTREE_EXPORT __attribute__((weak)) void __asan_init();
TICKTREE_EXPORT __attribute__((weak)) void __lsan_init();
TICKTREE_EXPORT __attribute__((weak)) void __msan_init();
TICKTREE_EXPORT __attribute__((weak)) void __tsan_init();
// NOLINTEND(bugprone-reserved-identifier)

namespace ticktree::runtime {
namespace {

constexpr size_t kPage = 4096;
// Whether a briefer process leaves a trace would depend on where the kernel's tick fell.
constexpr uint64_t kLeastRunWithoutHooksNs = 10'000'000;

bool is_on;
bool is_listening;
const char* why_not;
bool was_started_by_sample;
bool has_announced_hooks;
ThreadSampler* free_samplers;

// Their interceptors are not safe in a signal handler, and they manage alternate stacks themselves.
bool has_sanitizer() { return __asan_init || __tsan_init || __msan_init || __lsan_init; }

const char* find_obstacle() {
#if !__GLIBC_PREREQ(2, 35)
  return "Sampling needs glibc 2.35 or later.";  // Before that, finding a module takes a lock.
#endif
  if (has_sanitizer()) return "The program has a sanitizer, which a sample could interrupt.";
  return check_sources();
}

bool has_hooks() { return site_count() > format::kFirstRealSite; }

// Says that some process of this run has hooks, so that the others are mere helpers.
void path_of_hooks_mark(char (&path)[os::kMaxPath]) {
  TextBuilder(path) << settings.raw_folder << "/hooks";
}

TICKTREE_NOINLINE bool is_helper() {
  char path[os::kMaxPath];
  path_of_hooks_mark(path);
  return os::system_call(SYS_faccessat, AT_FDCWD, path, F_OK) == 0;
}

TICKTREE_NOINLINE void announce_hooks() {
  if (!settings.raw_folder[0] || arch::exchange(has_announced_hooks, true)) return;
  char path[os::kMaxPath];
  path_of_hooks_mark(path);
  os::append_to_file(path, {});
}

void close_sampler(ThreadSampler& sampler) {
  if (sampler.process_id == os::process_id()) close_sources(sampler.sources);
  sampler.process_id = 0;
}

void step_aside(ThreadSampler& sampler) {
  close_sampler(sampler);
  if (!sampler.has_stepped_aside && is_on) count(Diagnostic::kUnsampledThreads);
  sampler.has_stepped_aside = true;
}

void take_sample(ThreadSampler& sampler, const Interruption& interruption) {
  if (!arch::load(gate.started) && is_helper()) return close_sampler(sampler);
  if (!arch::load(gate.started) && process_cpu_ns() < kLeastRunWithoutHooksNs) return;
  was_started_by_sample |= !arch::load(gate.started);
  format::event::Sample sample = weigh(sampler.sources, interruption.cause == Interruption::kTimer);
  if (sample.ns || sample.events) {
    add_times(sampler.sources, sample);
    protect([&](Thread& thread) {
      thread.signal_stack = {reinterpret_cast<uintptr_t>(sampler.stack().ss_sp),
                             reinterpret_cast<uintptr_t>(&sampler)};
      find_calls_around(thread, interruption.at);
      record_sample(thread, interruption, sample);
      renew_sources(sampler.sources);  // Here, so that its time counts as the runtime's.
    });
  }
  if (was_started_by_sample && has_hooks()) announce_hooks();
}

void greet(const Interruption& interruption) {
  if (arch::load(silence)) return;
  protect([&](Thread& thread) {
    find_calls_around(thread, interruption.at);
    start_sampling_thread();
  });
}

void handle(void* argument) {
  const Interruption& interruption = *static_cast<const Interruption*>(argument);
  ThreadSampler& sampler = *this_sampler;
  if (interruption.cause == Interruption::kRequest) {
#ifdef TICKTREE_HAS_STANDBY
    upcall::on_request(reinterpret_cast<uintptr_t>(interruption.details.si_value.sival_ptr));
    greet(interruption);
    restart_interrupted_wait(interruption);
#endif
  } else if (interruption.cause == Interruption::kGreeting) {
    greet(interruption);
  } else if (arch::load(silence) || sampler.wakings != arch::load(wakings)) {
    close_sampler(sampler);
    greet(interruption);
  } else {
    take_sample(sampler, interruption);
  }
  follow_signal_stack(interruption.saved.uc_stack);
}

void on_interruption(const Interruption& interruption) {
  const bool is_sample =
      interruption.cause == Interruption::kPerf || interruption.cause == Interruption::kTimer;
  if (is_sample ? !this_sampler || !this_sampler->process_id : !is_listening) return;
  if (!this_sampler) {
    if (!(this_sampler = take_sampler())) return;
    os::watch_this_thread();
  }
  os::is_interrupting = true;
  void* const argument = const_cast<Interruption*>(&interruption);
  // The host's own alternate stack is trusted with the kernel's frame, and no more.
  if (interruption.saved.uc_stack.ss_sp == this_sampler->stack().ss_sp) {
    handle(argument);
  } else {
    ticktree_call_on_stack(argument, handle, this_sampler);
  }
  os::is_interrupting = false;
}

}  // namespace

TICKTREE_THREAD_LOCAL ThreadSampler* this_sampler;

bool samples_new_threads() {
  const bool is_wanted = is_on && (arch::load(gate.started) || settings.raw_folder[0]);
  return (is_listening || is_wanted) && catch_sample_signal(on_interruption);
}

bool listen_for_requests() {
  is_listening = !has_sanitizer() && catch_sample_signal(on_interruption);
  return is_listening;
}

ThreadSampler* take_sampler() {
  const Lock lock(gate.samplers_lock);
  ThreadSampler* sampler = free_samplers;
  if (sampler) {
    free_samplers = sampler->next_free;
  } else if (auto* memory = static_cast<char*>(
                 os::Memory::allocate_for_good(ThreadSampler::kStackBytes + kPage))) {
    sampler = reinterpret_cast<ThreadSampler*>(memory + ThreadSampler::kStackBytes);
  }
  if (sampler) arch::zero_bytes(sampler, sizeof *sampler);
  return sampler;
}

void give_back_sampler(ThreadSampler& sampler) {
  const Lock lock(gate.samplers_lock);
  sampler.argument = nullptr;
  sampler.next_free = free_samplers;
  free_samplers = &sampler;
}

void follow_signal_stack(stack_t& stack) {
  ThreadSampler& sampler = *this_sampler;
  if (stack.ss_flags & SS_DISABLE) stack = sampler.stack();
  if (!has_room_for_samples(stack)) step_aside(sampler);
}

void prepare_sampling() {
  why_not = settings.sampler == Sampler::kOff ? nullptr : find_obstacle();
  is_on = settings.sampler != Sampler::kOff && !why_not;
  was_started_by_sample = has_announced_hooks = false;
  forget_places();
  DebugLog() << "sampling: " << (why_not ? why_not : is_on ? "on" : "off");
}

void open_sampling(bool is_forked_child) {
  if (why_not) flag(Diagnostic::kNotSampled);
  if (why_not && settings.sample_event) flag(Diagnostic::kEventRefused);
  if (is_forked_child) return;
  journal_property("not_sampled", text_of(why_not));
  if (is_on) journal_property("sampled", text_of(was_started_by_sample ? "from the start" : "yes"));
  if (is_on && settings.sample_event)
    journal_property("sample_event", text_of(settings.sample_event->name));
  if (!was_started_by_sample) announce_hooks();
}

void start_sampling_thread() {
  if (!(is_on || is_listening) || (!this_sampler && !(this_sampler = take_sampler()))) return;
  ThreadSampler& sampler = *this_sampler;
  if (sampler.wakings != arch::load(wakings)) {
    close_sampler(sampler);
    sampler.has_stepped_aside = false;
    sampler.wakings = arch::load(wakings);
  }
  if (sampler.process_id == os::process_id() || sampler.has_stepped_aside) return;
  stack_t stack = current_signal_stack();
  const bool has_none = stack.ss_flags & SS_DISABLE;
  follow_signal_stack(stack);
  if (sampler.has_stepped_aside) return;
  if (has_none) set_signal_stack(stack);
  os::watch_this_thread();
  if (!is_on || arch::load(silence)) return;
  if (!catch_sample_signal(on_interruption) || !open_sources(sampler.sources))
    return step_aside(sampler);
  sampler.process_id = os::process_id();
}

void stop_sampling_thread(Thread* thread) {
  ThreadSampler* const sampler = this_sampler;
  if (!sampler) return;
  if (sampler->process_id == os::process_id()) {
    format::event::Sample remainder = {};
    add_times(sampler->sources, remainder);
    if (thread && !thread->is_paused) emit(*thread, remainder);
    close_sources(sampler->sources);
  }
  sampler->process_id = 0;
  // A handler of the host's that ends the process may be running on the stack.
  if (arch::load(is_exiting)) return;
  if (current_signal_stack().ss_sp == sampler->stack().ss_sp)
    set_signal_stack({nullptr, SS_DISABLE, 0});
  this_sampler = nullptr;
  give_back_sampler(*sampler);
}

void keep_sampling() {
  if (is_on || is_listening) catch_sample_signal(on_interruption);
}

void sample_without_hooks() {
  if (is_on && !is_dormant() && settings.raw_folder[0] &&
      (arch::load(gate.started) || !is_helper()))
    start_sampling_thread();
}

void follow_fork_without_hooks() {
  if (!is_on) return;
  if (this_sampler) this_sampler->process_id = 0;
  if (!has_hooks() && !settings.skips_children && !is_dormant())
    os::call_protected([](void*) { sample_without_hooks(); }, nullptr, nullptr);
}

}  // namespace ticktree::runtime
