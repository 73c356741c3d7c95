#include "runtime/features/sampling/linux/sources.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>

#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/base/state.h"
#include "runtime/features/sampling/linux/signal.h"
#include "runtime/os/linux/auxiliary_vector.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/text.h"

namespace ticktree::runtime {
namespace {

using os::system_call;

// Both are out of step with the tick, and with round periods. A short run needs every sample that
// it can get, but in a virtual machine each costs some 30 us.
constexpr uint64_t kFirstClockPeriodNs = 997'000;
constexpr uint64_t kFirstClockSamples = 256;
constexpr uint64_t kClockPeriodNs = 1'993'000;
// The timer is due at each tick that finds the thread has run this long since the last.
constexpr long kTimerPeriodNs = 100'000;
// perf stops after so many samples until it is opened again. That bounds the signals that can queue
// up in a thread which blocks them by a raw system call: the kernel sends SIGIO if they overflow.
constexpr uint64_t kSamplesPerOpening = 1024;
constexpr uint64_t kLeastSignalQueue = 8 * kSamplesPerOpening;
// A thread that ends sooner than this is not worth opening perf's clock for.
constexpr uint32_t kTicksBeforePerf = 2;

long first_filters;  // Of seccomp, when we were loaded.

size_t mapped_bytes() { return 2 * os::auxiliary_value(AT_PAGESZ); }  // Of a perf event.

// The number after this name in /proc/thread-self/status; 0 if it has none.
long status_number(const char* name) {
  char text[4096];
  const size_t size = os::read_small_file("/proc/thread-self/status", text, sizeof text - 1);
  text[size] = 0;
  const Text wanted = text_of(name);
  for (size_t at = 0; at < size; ++at) {
    if (!starts_with({text + at, size - at}, wanted)) continue;
    long number = 0;
    for (at += wanted.size; text[at] >= '0' && text[at] <= '9'; ++at)
      number = number * 10 + text[at] - '0';
    return number;
  }
  return 0;
}

uint64_t read_ns(clockid_t clock) {
  timespec time = {};
  system_call(SYS_clock_gettime, clock, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1000000000 + static_cast<uint64_t>(time.tv_nsec);
}

// By the ticks that found the thread in the kernel. getrusage would scale them, and blur which did.
uint64_t read_kernel_ns() {
  constexpr clockid_t kUserAndKernel = -4;  // The calling thread's CPUCLOCK_PROF,
  constexpr clockid_t kUser = -3;           // and its CPUCLOCK_VIRT.
  const uint64_t both = read_ns(kUserAndKernel);
  const uint64_t user = read_ns(kUser);
  return both > user ? both - user : 0;
}

// A filter may answer a system call that it does not know by killing the process. One that was
// there from the start, as in a container, is trusted with timers, and with perf only if that was
// asked for.
bool may_open_perf(bool was_asked_for) {
  const long filters = seccomp_filters();
  rlimit queue = {};
  system_call(SYS_prlimit64, 0, RLIMIT_SIGPENDING, nullptr, &queue);
  return (!filters || (was_asked_for && filters == first_filters)) &&
         queue.rlim_cur >= kLeastSignalQueue;
}

void close_perf(PerfSource& source) {
  if (source.records) system_call(SYS_munmap, source.records, mapped_bytes());
  source.records = nullptr;
}

bool open_perf(PerfSource& source, uint32_t type, uint32_t config, uint64_t period,
               uint64_t samples, bool was_asked_for) {
  close_perf(source);
  source.period = period;
  source.allowed = samples;
  source.seen = 0;
  source.has_failed = true;
  if (!may_open_perf(was_asked_for)) return false;
  perf_event_attr wanted;
  arch::zero_bytes(&wanted, sizeof wanted);
  wanted.size = sizeof wanted;
  wanted.type = type;
  wanted.config = config;
  wanted.sample_period = period;
  wanted.disabled = wanted.exclude_kernel = wanted.exclude_hv = 1;
  const long event = system_call(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (event < 0) {
    DebugLog() << "perf_event_open failed with errno " << static_cast<uint32_t>(-event);
    return false;
  }
  const f_owner_ex owner = {F_OWNER_TID, static_cast<pid_t>(os::thread_id())};
  // Read-only, so that the kernel writes over old records. Only their number is read.
  const long address = system_call(SYS_mmap, 0, mapped_bytes(), PROT_READ, MAP_SHARED, event, 0);
  if (address >= 0) source.records = reinterpret_cast<void*>(address);
  source.has_failed = address < 0 || system_call(SYS_fcntl, event, F_SETOWN_EX, &owner) != 0 ||
                      system_call(SYS_fcntl, event, F_SETSIG, kSampleSignal) != 0 ||
                      system_call(SYS_fcntl, event, F_SETFL, O_ASYNC) != 0 ||
                      system_call(SYS_ioctl, event, PERF_EVENT_IOC_REFRESH, samples) != 0;
  system_call(SYS_close, event);
  if (source.has_failed) close_perf(source);
  return !source.has_failed;
}

void open_clock(Sources& sources) {
  const bool was_asked_for = settings.sampler == Sampler::kPerf;
  const bool is_first = !sources.clock.period;
  if (!open_perf(sources.clock, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK,
                 is_first ? kFirstClockPeriodNs : kClockPeriodNs,
                 is_first ? kFirstClockSamples : kSamplesPerOpening, was_asked_for) &&
      was_asked_for)
    flag(Diagnostic::kPerfRefused);
}

void open_event(Sources& sources) {
  const format::SampleEvent& event = *sources.wanted_event;
  if (!open_perf(sources.event, event.is_hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
                 event.config, event.period, kSamplesPerOpening, true))
    count(Diagnostic::kEventRefused);
}

// How many samples it has taken since it was last asked. Each record is a bare header.
uint64_t take_samples(PerfSource& source) {
  if (!source.records) return 0;
  const uint64_t taken = arch::load(static_cast<perf_event_mmap_page*>(source.records)->data_head) /
                         sizeof(perf_event_header);
  const uint64_t fresh = taken - source.seen;
  source.seen = taken;
  return fresh;
}

}  // namespace

long seccomp_filters() {
  if (system_call(SYS_prctl, PR_GET_SECCOMP) == 0) return 0;
  const long filters = status_number("\nSeccomp_filters:\t");
  return filters ? filters : 1;
}

bool timers_wait_for_user_mode() {
  utsname names;
  if (system_call(SYS_uname, &names) != 0) return false;
  long version[2] = {};
  const char* at = names.release;
  for (long& number : version) {
    for (; *at >= '0' && *at <= '9'; ++at) number = number * 10 + *at - '0';
    at += *at == '.';
  }
  return version[0] * 1000 + version[1] >= 5010;
}

const char* check_sources() {
  first_filters = seccomp_filters();
  if (!timers_wait_for_user_mode()) return "Sampling needs Linux 5.10 or later.";
  return status_number("\nTracerPid:\t")
             ? "A debugger is attached, which each sample would stop in."
             : nullptr;
}

bool open_sources(Sources& sources) {
  sources = {};
  if (seccomp_filters() != first_filters) return false;
  sigevent wanted;
  arch::zero_bytes(&wanted, sizeof wanted);
  wanted.sigev_notify = SIGEV_THREAD_ID;
  wanted.sigev_signo = kSampleSignal;
  wanted._sigev_un._tid = static_cast<pid_t>(os::thread_id());
  sources.has_timer =
      system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &wanted, &sources.timer) == 0;
  if (!sources.has_timer) return false;
  sources.use = os::thread_use();
  sources.weighed_ns = sources.use.cpu_ns;
  sources.wall_ns = read_ns(CLOCK_MONOTONIC);
  const itimerspec period = {{0, kTimerPeriodNs}, {0, 1}};
  system_call(SYS_timer_settime, sources.timer, 0, &period, nullptr);
  if ((sources.wanted_event = settings.sample_event)) open_event(sources);
  return true;
}

void close_sources(Sources& sources) {
  if (sources.has_timer) system_call(SYS_timer_delete, sources.timer);
  close_perf(sources.clock);
  close_perf(sources.event);
  sources.has_timer = false;
}

format::event::Sample weigh(Sources& sources, bool is_from_timer) {
  format::event::Sample sample = {};
  if (is_from_timer && sources.clock.records) {
    sources.weighed_ns = sources.use.cpu_ns;
    const uint64_t kernel_ns = read_kernel_ns();
    sample.ns = kernel_ns > sources.kernel_ns ? kernel_ns - sources.kernel_ns : 0;
    sources.kernel_ns += sample.ns;
  } else if (is_from_timer) {
    sample.ns = read_ns(CLOCK_THREAD_CPUTIME_ID) - sources.weighed_ns;
    sources.weighed_ns += sample.ns;
    ++sources.ticks;
  } else {
    sample.ns = take_samples(sources.clock) * sources.clock.period;
    if (sources.wanted_event) sample.events = take_samples(sources.event) * sources.event.period;
  }
  return sample;
}

uint64_t process_cpu_ns() { return read_ns(CLOCK_PROCESS_CPUTIME_ID); }

void renew_sources(Sources& sources) {
  const bool wants_clock = settings.sampler != Sampler::kTimer && !sources.clock.has_failed &&
                           sources.ticks >= kTicksBeforePerf;
  if (wants_clock && !sources.clock.records) sources.kernel_ns = read_kernel_ns();
  if (wants_clock && (!sources.clock.records || sources.clock.seen >= sources.clock.allowed))
    open_clock(sources);
  if (sources.event.records && sources.event.seen >= sources.event.allowed) open_event(sources);
}

void add_times(Sources& sources, format::event::Sample& sample) {
  const os::ThreadUse use = os::thread_use();
  const uint64_t wall_ns = read_ns(CLOCK_MONOTONIC);
  if (use.cpu_ns < sources.use.cpu_ns) return;
  sample.cpu_ns = use.cpu_ns - sources.use.cpu_ns;
  const uint64_t passed = wall_ns - sources.wall_ns;
  if (use.yields == sources.use.yields && passed > sample.cpu_ns)
    sample.preempted_ns = passed - sample.cpu_ns;
  sources.use = use;
  sources.wall_ns = wall_ns;
}

}  // namespace ticktree::runtime
