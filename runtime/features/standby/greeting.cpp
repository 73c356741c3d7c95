#include "runtime/features/standby/greeting.h"

#include <dirent.h>
#include <time.h>

#include "runtime/base/containers.h"
#include "runtime/features/sampling/linux/signal.h"
#include "runtime/features/sampling/linux/sources.h"
#include "runtime/os/linux/syscall.h"

namespace ticktree::runtime {
namespace {

using os::system_call;

struct Greeting {
  uint32_t thread_id;  // 0 once it has asked.
  bool has_timer;
  int timer;
};

Map<Greeting> greetings;  // By thread id.
uint64_t woken_ticks;
uint32_t greeting_process;  // Timers do not survive a fork, and their ids may be the child's own.

void start_timer(Greeting& greeting) {
  if (!greeting.thread_id) return;
  sigevent wanted;
  arch::zero_bytes(&wanted, sizeof wanted);
  wanted.sigev_notify = SIGEV_THREAD_ID;
  wanted.sigev_signo = kSampleSignal;
  wanted.sigev_value.sival_int = kGreetingValue;
  wanted._sigev_un._tid = static_cast<pid_t>(greeting.thread_id);
  constexpr uint32_t kRunningTimeOfThread = 6;
  const auto clock = static_cast<clockid_t>(~greeting.thread_id << 3 | kRunningTimeOfThread);
  greeting.has_timer = system_call(SYS_timer_create, clock, &wanted, &greeting.timer) == 0;
  const itimerspec once = {{}, {0, 1}};
  if (greeting.has_timer) system_call(SYS_timer_settime, greeting.timer, 0, &once, nullptr);
}

void end(Greeting& greeting) {
  if (greeting.has_timer && greeting_process == os::process_id())
    system_call(SYS_timer_delete, greeting.timer);
  greeting = {};
}

}  // namespace

void list_threads(uint64_t ticks) {
  end_greetings();
  const Lock lock(gate.greeting_lock);
  woken_ticks = ticks;
  greeting_process = os::process_id();
  const long folder = os::open_file("/proc/self/task", O_RDONLY | O_DIRECTORY);
  if (folder < 0) return;
  alignas(dirent64) char entries[4096];
  for (long size; (size = system_call(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < size;) {
      const auto& entry = reinterpret_cast<const dirent64&>(entries[at]);
      uint32_t thread_id = 0;
      for (const char* digit = entry.d_name; *digit >= '0'; ++digit)
        thread_id = thread_id * 10 + static_cast<uint32_t>(*digit - '0');
      if (Greeting* greeting = thread_id ? greetings.at(hash_of(thread_id)) : nullptr)
        greeting->thread_id = thread_id;
      at += entry.d_reclen;
    }
  }
  system_call(SYS_close, folder);
}

void greet_threads() {
  const Lock lock(gate.greeting_lock);
  if (timers_wait_for_user_mode()) greetings.for_each(start_timer);
}

uint64_t claim_greeting() {
  const Lock lock(gate.greeting_lock);
  const uint64_t key = hash_of(os::thread_id());
  const Greeting* const known =
      greeting_process == os::process_id() ? greetings.find(key) : nullptr;
  if (!known || !known->thread_id) return 0;
  end(*const_cast<Greeting*>(known));
  return woken_ticks;
}

size_t end_greetings() {
  const Lock lock(gate.greeting_lock);
  size_t unclaimed = 0;
  if (greeting_process != os::process_id()) greetings = {};  // A fork may have caught it half way.
  greetings.for_each([&unclaimed](Greeting& greeting) {
    unclaimed += greeting.thread_id != 0;
    end(greeting);
  });
  greetings.clear();
  return unclaimed;
}

}  // namespace ticktree::runtime
