// What interrupts one thread: a timer on its processor time, and where that is allowed, perf.
//
// The timer fires on the kernel's tick, 100 to 1,000 times a second, and its signal comes as the
// thread returns to user mode. So it sees the kernel's time, and interrupts no system call. perf
// fires as often as we like, but is kept to user mode, as it would otherwise cause EINTR. With
// both, perf weighs the user's time and the timer the kernel's. Protected.
#pragma once

#include "runtime/os/os.h"
#include "trace/format/event_types.h"
#include "trace/format/sample_events.h"

namespace ticktree::runtime {

// A perf event that signals the thread. Its mapping keeps it alive, so the host never sees a
// descriptor of ours.
struct PerfSource {
  void* records;     // Null if it is not open.
  uint64_t seen;     // The samples that have been accounted for.
  uint64_t allowed;  // Samples until it has to be opened again.
  uint64_t period;
  bool has_failed;
};

struct Sources {
  int timer;
  bool has_timer;
  uint32_t ticks;       // Of the timer, so far.
  uint64_t weighed_ns;  // The processor time at its last tick,
  uint64_t kernel_ns;   // and the kernel's part of that.
  os::ThreadUse use;    // These two as of the last sample that became an event.
  uint64_t wall_ns;
  PerfSource clock;
  PerfSource event;
  const format::SampleEvent* wanted_event;
};

long seccomp_filters();  // How many the calling thread has.
// Before Linux 5.10 a timer's signal is sent from the tick itself, and can interrupt a wait.
bool timers_wait_for_user_mode();

// For the process, at load. Null if all is well, or else why it must not be sampled.
const char* check_sources();

bool open_sources(Sources& sources);  // For the calling thread.
void close_sources(Sources& sources);

// What an interruption stands for, with nothing filled in of where it fell. Beside perf, most of
// the timer's ticks stand for nothing, and are no sample.
format::event::Sample weigh(Sources& sources, bool is_from_timer);

uint64_t process_cpu_ns();

// Opens perf's sources when they are due, and again when they have run out.
void renew_sources(Sources& sources);

// Fills in how the thread has spent its time since this was last called.
void add_times(Sources& sources, format::event::Sample& sample);

}  // namespace ticktree::runtime
