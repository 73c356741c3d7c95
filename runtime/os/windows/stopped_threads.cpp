#include "runtime/os/windows/stopped_threads.h"

#include <setjmp.h>

#include "runtime/os/upcalls.h"
#include "runtime/os/windows/loader.h"
#include "runtime/os/windows/text.h"
#include "runtime/os/windows/upcalls.h"

namespace ticktree::os {
namespace {

constexpr uint64_t kSecond = 1000000000;
constexpr uint64_t kBetweenLooks = kSecond / 10;
constexpr unsigned kMostBadLooks = 10;  // One might catch a sampler's brief suspension.
constexpr uint64_t kLongestDeferral = 5 * kSecond;
// The holder may be blocked by a lock of Windows' own, which a stopped thread has.
constexpr uint64_t kLongestWait = 30 * kSecond;
constexpr unsigned kAttemptsBeforeSleeping = 220;
constexpr ULONG kThreadSuspendCount = 35;
constexpr uint32_t kLostThread = 1;  // The id of none.

// Thread ids, which may repeat. It has no lock, since its users may be stopped too.
class ThreadSet {
 public:
  // Null if there is no room.
  uint32_t* add(uint32_t id) {
    for (uint32_t& place : row_of(id)) {
      if (!arch::load(place) && arch::compare_exchange(place, 0U, id)) return &place;
    }
    return nullptr;
  }

  bool has(uint32_t id) {
    for (const uint32_t& place : row_of(id)) {
      if (arch::load(place) == id) return true;
    }
    return false;
  }

  void replace(uint32_t id, uint32_t by) {
    for (uint32_t& place : row_of(id)) {
      if (arch::load(place) == id) arch::compare_exchange(place, id, by);
    }
  }

  bool has_any(bool (*test)(uint32_t)) const {
    for (const Row& row : rows_) {
      for (const uint32_t& place : row) {
        if (const uint32_t id = arch::load(place); id && test(id)) return true;
      }
    }
    return false;
  }

 private:
  using Row = uint32_t[16];
  static constexpr size_t kRows = 256;

  Row& row_of(uint32_t id) { return rows_[id / 4 % kRows]; }

  alignas(64) Row rows_[kRows];
};

// Each side adds to one and then looks at the other, so at least one of them gives way.
ThreadSet inside;
ThreadSet being_stopped;

struct WayOut {
  jmp_buf registers;
};

bool has_given_up;
TICKTREE_THREAD_LOCAL PerThread<WayOut*> way_out = nullptr;
LONG(NTAPI* query_thread)(HANDLE, ULONG, void*, ULONG, ULONG*);
void* suspenders[2];  // As kernel32 and kernelbase export them.
void* terminators[2];

bool is_stopped(uint32_t id) {
  if (id == kLostThread) return true;
  const HANDLE thread = OpenThread(SYNCHRONIZE | THREAD_QUERY_INFORMATION, FALSE, id);
  if (!thread) return true;
  ULONG suspensions = 0;
  query_thread(thread, kThreadSuspendCount, &suspensions, sizeof suspensions, nullptr);
  const bool stopped = suspensions || WaitForSingleObject(thread, 0) == WAIT_OBJECT_0 ||
                       GetProcessIdOfThread(thread) != process_id();
  CloseHandle(thread);
  return stopped;
}

// Repeated by each thread that comes by, since one that was resumed may have undone some of it.
void end_recording() {
  if (!arch::exchange(has_given_up, true))
    warn(
        "ticktree: a thread was suspended, killed or stuck inside the runtime. The recording ends "
        "here, and the program goes on.\n");
  runtime::upcall::on_recording_abandoned();
}

uint32_t* go_inside() {
  const uint32_t id = thread_id();
  inside.replace(id, kLostThread);  // An earlier owner of the id died there.
  Patience patience;
  for (unsigned attempt = 0;; ++attempt) {
    if (!being_stopped.has(id)) {
      uint32_t* const place = inside.add(id);
      if (!place || !being_stopped.has(id)) return place;
      arch::store(*place, 0);
    }
    // The thread that is stopping us may have been stopped itself.
    if (others_were_killed() || patience.waited_ns() > kLongestDeferral)
      being_stopped.replace(id, 0);
    back_off(attempt);
  }
}

TICKTREE_NOINLINE void call_with_way_out(void (*function)(void*), void* argument) {
  WayOut here;
  if (setjmp(here.registers)) return;
#ifdef _WIN64
  // No unwinding, which would run destructors on half-done work and take Windows' locks.
  reinterpret_cast<_JUMP_BUFFER*>(here.registers)->Frame = 0;
#endif
  way_out = &here;
  function(argument);
}

void wait_until_outside(uint32_t id) {
  Patience patience;
  for (unsigned attempt = 0; inside.has(id); ++attempt) {
    if (attempt > kAttemptsBeforeSleeping && is_stopped(id)) return;
    if (patience.waited_ns() > kLongestDeferral) inside.replace(id, kLostThread);
    back_off(attempt);
  }
}

// While this lives, the thread stays out of the protected part. It keeps the last error.
class KeptOutside {
 public:
  explicit KeptOutside(HANDLE thread) {
    const DWORD error = GetLastError();
    // The program's handle may have no right but the one that it needs.
    const HANDLE self = GetCurrentProcess();
    if (!DuplicateHandle(self, thread, self, &thread_,
                         SYNCHRONIZE | THREAD_QUERY_INFORMATION | THREAD_GET_CONTEXT, FALSE, 0))
      thread_ = nullptr;
    if (thread_ && GetProcessIdOfThread(thread_) == process_id()) id_ = GetThreadId(thread_);
    if (id_ && id_ != thread_id()) place_ = being_stopped.add(id_);
    if (place_) wait_until_outside(id_);
    if (id_) runtime::upcall::on_thread_stop(id_, true);
    SetLastError(error);
  }
  KeptOutside(const KeptOutside&) = delete;
  KeptOutside& operator=(const KeptOutside&) = delete;

  ~KeptOutside() {
    const DWORD error = GetLastError();
    if (place_) {
      // A thread runs on for a moment after it is told to stop. This waits until it has.
      CONTEXT context;
      context.ContextFlags = CONTEXT_INTEGER;
      GetThreadContext(thread_, &context);
      arch::compare_exchange(*place_, id_, 0U);
    }
    if (id_) runtime::upcall::on_thread_stop(id_, false);
    if (thread_) CloseHandle(thread_);
    SetLastError(error);
  }

  void wait_for_its_end() const {
    if (place_) WaitForSingleObject(thread_, static_cast<DWORD>(kLongestDeferral / 1000000));
  }

 private:
  HANDLE thread_ = nullptr;
  uint32_t id_ = 0;
  uint32_t* place_ = nullptr;
};

DWORD WINAPI suspend_thread(HANDLE thread) {
  const KeptOutside target(thread);
  return SuspendThread(thread);
}

BOOL WINAPI terminate_thread(HANDLE thread, DWORD status) {
  const KeptOutside target(thread);
  const BOOL is_ending = TerminateThread(thread, status);
  if (is_ending) target.wait_for_its_end();
  return is_ending;
}

void find_both(const char* name, void* (&functions)[2]) {
  find_function(L"kernel32.dll", name, functions[0]);
  find_function(L"kernelbase.dll", name, functions[1]);
}

}  // namespace

uint64_t Patience::waited_ns() {
  // A long step means that we did not run either, as under a debugger.
  constexpr uint64_t kLongestStep = kSecond / 20;
  const uint64_t now = clock_ns();
  if (last_ns_) waited_ns_ += now - last_ns_ < kLongestStep ? now - last_ns_ : kLongestStep;
  last_ns_ = now;
  return waited_ns_;
}

void Patience::give_up_if_hopeless() {
  const uint64_t waited = waited_ns();
  if (waited >= (looks_ + 1) * kBetweenLooks) {
    ++looks_;
    bad_looks_ = inside.has_any(is_stopped) ? bad_looks_ + 1 : 0;
    if (waited > kLongestWait || bad_looks_ == kMostBadLooks) end_recording();
  }
  if (WayOut* const out = way_out; out && arch::load(has_given_up)) longjmp(out->registers, 1);
}

void call_protected(void (*function)(void*), void* argument, void* /*stack_top*/) {
  const arch::VectorState vectors;
  const DWORD error = GetLastError();
  if (!arch::load(has_given_up)) {
    WayOut* const outer = way_out;
    uint32_t* const place = outer ? nullptr : go_inside();
    call_with_way_out(function, argument);
    way_out = outer;
    if (place) arch::store(*place, 0);
    if (arch::load(has_given_up)) end_recording();
  }
  if (arch::load(has_given_up)) runtime::upcall::on_thread_abandoned();
  SetLastError(error);
}

// WaitOnAddress would outlast a holder that has been killed.
void wait_while(uint32_t& word, uint32_t value) {
  Patience patience;
  do {
    patience.give_up_if_hopeless();
    Sleep(1);
  } while (arch::load(word) == value && !others_were_killed());
}

void wake_one(uint32_t& /*word*/) {}

void prepare_thread_stops() {
  find_function(L"ntdll.dll", "NtQueryInformationThread", query_thread);
  find_both("SuspendThread", suspenders);
  find_both("TerminateThread", terminators);
}

// By address, so that a slot which another tool has taken is left to it.
void defer_thread_stops_of(Image image) {
  if (is_beneath_us(image)) return;
  image.for_each_import([](const Import& entry) {
    const auto* const target = reinterpret_cast<void*>(entry.slot);
    if (target == suspenders[0] || target == suspenders[1])
      entry.redirect(reinterpret_cast<uintptr_t>(suspend_thread));
    if (target == terminators[0] || target == terminators[1])
      entry.redirect(reinterpret_cast<uintptr_t>(terminate_thread));
  });
}

}  // namespace ticktree::os
