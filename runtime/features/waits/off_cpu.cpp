// From the kernel's context-switch records, or else from the thread's processor time.
#include "runtime/features/waits/off_cpu.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <time.h>

#include "runtime/base/settings.h"
#include "runtime/hooks/dispatch.h"
#include "runtime/hooks/protected.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/stream/stream.h"

namespace ticktree::runtime {
namespace {

using format::event::OffCpu;
using os::system_call;

// Room for 512 switches between two events. Without root, a user may lock only a few megabytes.
constexpr size_t kRingBytes = 4 * arch::kPageBytes;
constexpr size_t kMappedBytes = arch::kPageBytes + kRingBytes;
// Without records, a gap between events shorter than this (8 to 33 us) counts as running.
constexpr uint64_t kShortGapTicks = 1U << 15;

// Processor time takes a system call. With records it only serves an estimate, if the ring fills.
constexpr uint64_t kOldestBaselineNs = 20'000'000;

struct Switch {
  perf_event_header header;
  uint64_t ns;
};

perf_event_mmap_page& control_of(const CpuWatch& watch) {
  return *static_cast<perf_event_mmap_page*>(watch.records);
}

uint64_t word_at(const CpuWatch& watch, uint64_t position) {
  const char* const ring = static_cast<const char*>(watch.records) + arch::kPageBytes;
  return *reinterpret_cast<const uint64_t*>(ring + position % kRingBytes);
}

// The mapping keeps the event alive, so the host never sees a descriptor of ours.
void* map_records() {
  perf_event_attr wanted;
  arch::zero_bytes(&wanted, sizeof wanted);
  wanted.size = sizeof wanted;
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.config = PERF_COUNT_SW_DUMMY;
  wanted.sample_type = PERF_SAMPLE_TIME;
  wanted.context_switch = wanted.sample_id_all = wanted.exclude_kernel = wanted.exclude_hv = 1;
  wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  const long event = system_call(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (event < 0) return nullptr;
  const long address =
      system_call(SYS_mmap, 0, kMappedBytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
  system_call(SYS_close, event);
  return address < 0 ? nullptr : reinterpret_cast<void*>(address);
}

// Wall time less processor time, in the given proportion.
OffCpu estimate(const CpuWatch& watch, uint64_t cpu_ns, uint64_t blocked_share,
                uint64_t preempted_share) {
  const uint64_t known = cpu_ns - watch.use.cpu_ns + watch.seen_ns;
  const uint64_t passed = os::clock_ns() - watch.wall_ns;
  if (passed <= known || blocked_share + preempted_share == 0) return {};
  const uint64_t off = passed - known;
  const uint64_t blocked =
      preempted_share ? off / 1024 * (blocked_share * 1024 / (blocked_share + preempted_share))
                      : off;
  return {blocked, off - blocked};
}

bool may_have_overflowed(uint64_t start, uint64_t end) {
  return end >= start + kRingBytes - 4 * sizeof(Switch);
}

OffCpu read_records(const CpuWatch& watch, uint64_t start, uint64_t end) {
  OffCpu off = {};
  uint64_t left_at = 0;
  bool was_preempted = false;
  for (uint64_t at = start; at < end;) {
    const auto header = __builtin_bit_cast(perf_event_header, word_at(watch, at));
    if (header.size < sizeof(Switch)) break;
    const uint64_t ns = word_at(watch, at + sizeof header);
    at += header.size;
    if (header.type != PERF_RECORD_SWITCH) continue;
    if (header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
      left_at = ns;
      was_preempted = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    } else if (left_at && ns > left_at) {
      (was_preempted ? off.preempted_ns : off.blocked_ns) += ns - left_at;
      left_at = 0;
    }
  }
  return off;
}

OffCpu read_or_estimate(const CpuWatch& watch, uint64_t end) {
  const uint64_t start = control_of(watch).data_tail;
  const OffCpu off = read_records(watch, start, end);
  if (!may_have_overflowed(start, end)) return off;
  count(Diagnostic::kEstimatedWaits);
  return estimate(watch, os::thread_use().cpu_ns, off.blocked_ns, off.preempted_ns);
}

OffCpu estimate_from_counts(const CpuWatch& watch) {
  const os::ThreadUse use = os::thread_use();
  if (!use.cpu_ns) return {};
  return estimate(watch, use.cpu_ns, use.yields - watch.use.yields,
                  use.preemptions - watch.use.preemptions);
}

}  // namespace

bool may_have_been_off_cpu(const Thread& thread) {
  const CpuWatch& watch = thread.cpu_watch;
  if (!watch.records) return read_clock() - thread.last_ticks > kShortGapTicks;
  return arch::load(control_of(watch).data_head) != control_of(watch).data_tail;
}

bool try_record_off_cpu(Thread& thread) {
  CpuWatch& watch = thread.cpu_watch;
  if (!watch.records || !thread.segment.payload || thread.is_paused || arch::load(thread.stolen_at))
    return false;
  const uint64_t start = arch::load(control_of(watch).data_tail);
  const uint64_t end = arch::load(control_of(watch).data_head);
  if (start == end || may_have_overflowed(start, end)) return false;
  const OffCpu off = read_records(watch, start, end);
  // A signal handler may have taken them meanwhile.
  if (!arch::swap_if<decltype(perf_event_mmap_page::data_tail)>(control_of(watch).data_tail, start,
                                                                end))
    return false;
  watch.seen_ns += off.blocked_ns + off.preempted_ns;
  const State state = thread.load_state();
  if (!try_commit(thread, state, Event(thread, read_clock(), off), 0))
    protect([&](Thread& owner) { emit(owner, off); });
  return true;
}

uint64_t switch_position(const Thread& thread) {
  // A forked child has neither its parent's segment nor the mapping.
  const bool is_mapped = arch::load(gate.recording) && thread.segment.payload;
  const CpuWatch& watch = thread.cpu_watch;
  return is_mapped && watch.records ? arch::load(control_of(watch).data_head) : 0;
}

void open_cpu_watch(Thread& thread) {
  if (!settings.follows_waits) return;
  CpuWatch& watch = thread.cpu_watch;
  if (watch.records && watch.process_id == os::process_id())
    system_call(SYS_munmap, watch.records, kMappedBytes);
  watch = {true, os::process_id(), map_records()};
  if (!watch.records) count(Diagnostic::kCoarseWaits);
}

void record_off_cpu(Thread& thread, uint64_t position) {
  const CpuWatch& watch = thread.cpu_watch;
  if (!watch.wall_ns) return;
  const OffCpu off =
      watch.records ? read_or_estimate(watch, position) : estimate_from_counts(watch);
  if (off.blocked_ns || off.preempted_ns) emit(thread, off);
}

void restart_cpu_watch(Thread& thread) {
  CpuWatch& watch = thread.cpu_watch;
  if (watch.records && watch.wall_ns && os::clock_ns() - watch.wall_ns < kOldestBaselineNs) {
    const uint64_t start = control_of(watch).data_tail;
    const uint64_t end = arch::load(control_of(watch).data_head);
    if (!may_have_overflowed(start, end)) {
      const OffCpu off = read_records(watch, start, end);
      watch.seen_ns += off.blocked_ns + off.preempted_ns;
      return arch::store(control_of(watch).data_tail, end);
    }
  }
  // Reading the processor's time lets the scheduler run, so it comes first.
  watch.use = os::thread_use();
  if (watch.records)
    arch::store(control_of(watch).data_tail, arch::load(control_of(watch).data_head));
  watch.seen_ns = 0;
  watch.wall_ns = os::clock_ns();
}

}  // namespace ticktree::runtime
