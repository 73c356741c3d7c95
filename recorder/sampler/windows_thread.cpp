#include "recorder/sampler/windows_thread.h"

#include <algorithm>
#include <array>

namespace ticktree::recorder {
namespace {

using Seen = Account::Seen;

constexpr std::size_t kLargestCopy = 16U << 10;
constexpr std::size_t kBlindCopy = 4U << 10;  // When the top frame is not near.
constexpr std::size_t kHomeSpace = 32;

struct Times {
  std::uint64_t created;
  std::uint64_t cpu_ns;
};

std::optional<Times> times_of(HANDLE thread) {
  std::array<FILETIME, 4> times{};
  if (!GetThreadTimes(thread, &times[0], &times[1], &times[2], &times[3])) return std::nullopt;
  const auto number = [&](std::size_t i) {
    return std::uint64_t{times[i].dwHighDateTime} << 32 | times[i].dwLowDateTime;
  };
  return Times{number(0), (number(2) + number(3)) * 100};
}

}  // namespace

std::uint64_t wall_ns() {
  constexpr std::uint64_t kSecond = 1'000'000'000;
  LARGE_INTEGER now;
  LARGE_INTEGER frequency;
  QueryPerformanceCounter(&now);
  QueryPerformanceFrequency(&frequency);
  const auto ticks = static_cast<std::uint64_t>(now.QuadPart);
  const auto rate = static_cast<std::uint64_t>(frequency.QuadPart);
  return ticks / rate * kSecond + ticks % rate * kSecond / rate;
}

SampledThread::SampledThread(format::SampleBoard& board, format::Seat& seat)
    : board_(board), seat_(seat), facts_(seat), account_(wall_ns(), seat.first_cpu_ns) {
  process_ = platform::owned(OpenProcess(SYNCHRONIZE | PROCESS_QUERY_INFORMATION | PROCESS_VM_READ |
                                             PROCESS_VM_WRITE | PROCESS_VM_OPERATION,
                                         FALSE, facts_.process_id));
  was_gone_ = !process_ && GetLastError() == ERROR_INVALID_PARAMETER;
  const platform::Handle thread = platform::owned(OpenThread(
      SYNCHRONIZE | THREAD_QUERY_INFORMATION | THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE,
      facts_.thread_id));
  if (!process_ || (!thread && GetLastError() == ERROR_ACCESS_DENIED)) shared(seat_.has_failed) = 1;
  const std::optional<Times> times = process_ && thread ? times_of(thread.get()) : std::nullopt;
  if (times && times->created == facts_.created &&
      GetProcessIdOfThread(thread.get()) == facts_.process_id)
    thread_ = thread;
}

bool SampledThread::has_lost_its_process() const {
  return process_ ? WaitForSingleObject(process_.get(), 0) == WAIT_OBJECT_0 : was_gone_;
}

std::optional<std::uint64_t> SampledThread::read_cpu_ns() const {
  if (ULONG64 cycles = 0; board_.cycles_per_ms && QueryThreadCycleTime(thread_.get(), &cycles))
    return board_.ns_of_cycles(cycles);
  const std::optional<Times> times = board_.cycles_per_ms ? std::nullopt : times_of(thread_.get());
  return times ? std::optional(times->cpu_ns) : std::nullopt;
}

// Asked without suspending it, which the program's ResumeThread would see in its count.
bool SampledThread::is_suspended() const {
  constexpr ULONG kThreadSuspendCount = 35;
  using Query = LONG NTAPI(HANDLE, ULONG, void*, ULONG, ULONG*);
  static Query* const query = reinterpret_cast<Query*>(reinterpret_cast<void (*)()>(
      GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "NtQueryInformationThread")));
  ULONG count = 0;
  return query && query(thread_.get(), kThreadSuspendCount, &count, sizeof count, nullptr) >= 0 &&
         count;
}

bool SampledThread::read(std::uint64_t address, void* data, std::size_t size) const {
  return ReadProcessMemory(process_.get(), reinterpret_cast<void*>(address), data, size, nullptr);
}

bool SampledThread::write(std::uint64_t address, const void* data, std::size_t size) const {
  return WriteProcessMemory(process_.get(), reinterpret_cast<void*>(address), data, size, nullptr);
}

// The thread is then between the `syscall`, or `int 2Eh`, and the `ret` of one of Windows' stubs.
bool SampledThread::is_in_system_call(std::uint64_t pc) const {
  using Code = std::array<std::uint8_t, 3>;
  Code code{};
  return read(pc - 2, code.data(), code.size()) &&
         (code == Code{0x0F, 0x05, 0xC3} || code == Code{0xCD, 0x2E, 0xC3});
}

std::span<const std::byte> SampledThread::copy_stack(std::uint64_t sp) {
  constexpr std::size_t kPage = 4096;
  std::uint64_t top = 0;
  std::uint64_t cfa = 0;
  if (read(facts_.top, &top, sizeof top))
    read((top >> facts_.top_shift) * facts_.frame_bytes + facts_.cfa_offset, &cfa, sizeof cfa);
  // The stack may end before that.
  for (const std::size_t size :
       {cfa - sp <= kLargestCopy ? cfa - sp + kHomeSpace : kBlindCopy, kPage - sp % kPage}) {
    stack_.resize(size / sizeof sp * sizeof sp);
    if (read(sp, stack_.data(), stack_.size())) return stack_;
  }
  return {};
}

bool SampledThread::deliver(const format::OutsideSample& sample) {
  if (!shared(seat_.used_bytes)) inbox_.clear();
  const std::size_t changed = inbox_.add(sample, copy_stack(sample.sp));
  const std::span<const std::byte> fresh = inbox_.bytes().subspan(changed);
  const std::uint32_t closed = 0;
  if (!write(facts_.inbox + changed, fresh.data(), fresh.size())) return false;
  shared(seat_.used_bytes) = static_cast<std::uint32_t>(inbox_.bytes().size());
  return write(facts_.ring_limit, &closed, sizeof closed);
}

void SampledThread::count_for_runtime(std::uint64_t cpu_ns) {
  shared(seat_.runtime_ns) += account_.weigh(wall_ns(), cpu_ns, Seen::kRunning).ns;
}

void SampledThread::look_while_held(std::uint64_t cpu_ns) {
  CONTEXT context = {};
  context.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;
  // A thread runs on for a moment after it is told to stop. This waits until it has.
  const bool has_context = GetThreadContext(thread_.get(), &context);
  if (shared(seat_.state) != format::Seat::kReady) return;
  if (has_context && shared(seat_.is_protected)) return count_for_runtime(cpu_ns);
  const std::uint64_t now = wall_ns();
  const Account::Weight weight =
      account_.weigh(now, cpu_ns,
                     !has_context                     ? Seen::kStopped
                     : is_in_system_call(context.Rip) ? Seen::kInSystemCall
                                                      : Seen::kRunning);
  if (!weight.ns ||
      deliver({now, weight.ns, weight.preempted_ns, context.Rip, context.Rsp, context.Rbp, 0}))
    return;
  shared(seat_.has_failed) = 1;
}

void SampledThread::look() {
  const std::optional<std::uint64_t> cpu_ns =
      thread_ && !shared(seat_.has_failed) ? read_cpu_ns() : std::nullopt;
  if (!cpu_ns || !account_.is_worth_a_look(*cpu_ns)) return;
  shared(board_.held) = facts_.thread_id;
  const bool is_stopped =
      shared(board_.spared_place(facts_.thread_id)) == facts_.thread_id || is_suspended();
  if (!is_stopped && shared(seat_.is_protected)) {
    count_for_runtime(*cpu_ns);
  } else if (!is_stopped && SuspendThread(thread_.get()) != static_cast<DWORD>(-1)) {
    // Resumed even if memory runs out.
    const std::unique_ptr<void, decltype(&ResumeThread)> suspension(thread_.get(), ResumeThread);
    look_while_held(*cpu_ns);
  } else {
    account_.weigh(wall_ns(), *cpu_ns, Seen::kStopped);
  }
  shared(board_.held) = 0;
}

}  // namespace ticktree::recorder
