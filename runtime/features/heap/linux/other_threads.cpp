#include "runtime/features/heap/linux/other_threads.h"

#include <dirent.h>
#include <signal.h>
#include <time.h>

#include "runtime/features/heap/linux/proc_files.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/text.h"

namespace ticktree::heap {
namespace {

using os::system_call;

constexpr int kMillisecondsToAnswer = 500;
constexpr uintptr_t kRedZone = 128;

uintptr_t* stack_pointers;
size_t capacity;
size_t taken;
size_t answered;
bool is_released;

void sleep_for(long milliseconds) {
  const timespec pause = {milliseconds / 1000, milliseconds % 1000 * 1000000};
  system_call(SYS_nanosleep, &pause, nullptr);
}

void add(uintptr_t stack_pointer) {
  const size_t index = arch::fetch_add(taken, 1);
  if (index < capacity) arch::store(stack_pointers[index], stack_pointer);
}

// The kernel has put the registers in `context`, below all that the thread was using.
void stand_still(int /*signal*/, siginfo_t* /*info*/, void* context) {
  add(reinterpret_cast<uintptr_t>(context));
  arch::fetch_add(answered, 1);
  while (!arch::load(is_released)) sleep_for(5);
  // Going on could show the program an EINTR. The process is all but gone, unless its last flush
  // waits for a lock that this thread holds.
  sleep_for(1000);
}

int claim_signal() {
  for (int number = SIGRTMAX; number >= SIGRTMIN; --number) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = stand_still;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigfillset(&action.sa_mask);
    if (sigaction(number, &action, nullptr) == 0) return number;
  }
  return 0;
}

template <size_t kSize>
Text read_about(uint32_t thread, const char* file, char (&text)[kSize]) {
  char path[64];
  TextBuilder(path) << "/proc/self/task/" << thread << "/" << file;
  const size_t size = os::read_small_file(path, text, kSize - 1);
  text[size] = 0;
  return {text, size};
}

// Of a thread that waits in the kernel, the last two fields are its stack pointer and its place.
void look_from_outside(uint32_t thread) {
  char buffer[256];
  const Text line = read_about(thread, "syscall", buffer);
  int fields = 0;
  for (size_t at = line.size; at--;) {
    if (line.data[at] != 'x' || ++fields < 2) continue;
    add(number_at(line.data + at + 1, 16) - kRedZone);
    return;
  }
}

template <typename Visit>
bool for_each_other_thread(Visit visit) {
  const long folder = os::open_file("/proc/self/task", O_RDONLY | O_DIRECTORY);
  if (folder < 0) return false;
  alignas(dirent64) char entries[2048];
  for (long size; (size = system_call(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < size; at += reinterpret_cast<dirent64*>(entries + at)->d_reclen) {
      uint32_t id = 0;
      for (const char* digit = entries + at + offsetof(dirent64, d_name); *digit >= '0'; ++digit)
        id = id * 10 + static_cast<uint32_t>(*digit - '0');
      if (id && id != system_call(SYS_gettid)) visit(id);
    }
  }
  system_call(SYS_close, folder);
  return true;
}

}  // namespace

HeldThreads hold_other_threads() {
  constexpr size_t kRoomForNewThreads = 256;
  capacity = kRoomForNewThreads;
  for_each_other_thread([](uint32_t /*thread*/) { ++capacity; });
  stack_pointers = static_cast<uintptr_t*>(map_pages(capacity * sizeof(uintptr_t)));
  if (!stack_pointers) return {};
  int signal = 0;
  size_t asked = 0;
  size_t others = 0;
  const bool is_listed = for_each_other_thread([&](uint32_t thread) {
    char buffer[4096];
    const Text status = read_about(thread, "status", buffer);
    if (!status.size || *after(status, "\nState:\t") == 'Z') return;
    ++others;
    if (!signal) signal = claim_signal();
    // A thread in sigwait shows the signals that it waits for as unblocked, and would take ours.
    char call[256];
    char waiting[16];
    TextBuilder(waiting) << uint32_t{SYS_rt_sigtimedwait} << " ";
    if (!signal || (number_at(after(status, "\nSigBlk:\t"), 16) >> (signal - 1) & 1) ||
        starts_with(read_about(thread, "syscall", call), text_of(waiting))) {
      look_from_outside(thread);
    } else {
      asked += system_call(SYS_tgkill, system_call(SYS_getpid), thread, signal) == 0;
    }
  });
  for (int waited = 0; arch::load(answered) < asked && waited < kMillisecondsToAnswer; ++waited)
    sleep_for(1);
  const size_t count = arch::load(taken);
  // A thread that has started meanwhile was not asked.
  size_t now = 0;
  for_each_other_thread([&now](uint32_t /*thread*/) { ++now; });
  return {stack_pointers, count < capacity ? count : capacity,
          is_listed && arch::load(answered) >= others && now <= others};
}

void release_other_threads() { arch::store(is_released, true); }

}  // namespace ticktree::heap
