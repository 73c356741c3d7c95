// Memory, signals, clocks, threads and the process's own life, on Linux.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "runtime/os/linux/auxiliary_vector.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"
#include "runtime/os/text.h"
#include "runtime/os/upcalls.h"
#include "trace/format/chunk.h"
#include "trace/format/signal_names.h"

extern "C" char** __environ;  // NOLINT(bugprone-reserved-identifier): a host may redefine environ.

TICKTREE_EXPORT __attribute__((weak)) void ticktree_heap_library_();

namespace ticktree::os {
namespace {

// From <linux/futex.h>, which a musl system need not have.
constexpr int kFutexWaitPrivate = 128;
constexpr int kFutexWakePrivate = 129;
constexpr uint64_t kSecond = 1000000000;

pthread_key_t thread_exit_key;
bool has_thread_exit_key;
struct stat first_stderr;

struct ProtectedCall {
  void (*function)(void*);
  void* argument;
};

void keep_state_and_call(void* argument) {
  const arch::VectorState vectors;
  const int saved_errno = errno;
  const auto* call = static_cast<const ProtectedCall*>(argument);
  call->function(call->argument);
  errno = saved_errno;
}

uint64_t to_ns(const timespec& time) {
  return static_cast<uint64_t>(time.tv_sec) * kSecond + static_cast<uint64_t>(time.tv_nsec);
}

// Before libc's own constructor has run, only the kernel knows the environment.
const char* early_environment(Text name) {
  constexpr size_t kCapacity = 1U << 20;
  static char* block;
  if (!block && (block = static_cast<char*>(Memory::allocate(kCapacity))))
    read_small_file("/proc/self/environ", block, kCapacity - 2);
  for (const char* entry = block; entry && *entry; entry += text_of(entry).size + 1) {
    if (starts_with(text_of(entry), name) && entry[name.size] == '=') return entry + name.size + 1;
  }
  return nullptr;
}

// A failed write raises a signal, which the host must not get.
void write_quietly(long file, Text text) {
  const long result = system_call(SYS_write, file, text.data, text.size);
  if (result != -EPIPE && result != -EFBIG) return;
  const uint64_t raised = uint64_t{1} << ((result == -EPIPE ? SIGPIPE : SIGXFSZ) - 1);
  const timespec at_once = {};
  system_call(SYS_rt_sigtimedwait, &raised, nullptr, &at_once, sizeof raised);
}

__attribute__((constructor(101))) void load() { runtime::upcall::on_load(); }
__attribute__((destructor(101))) void unload() { runtime::upcall::on_exit(); }

}  // namespace

void call_protected(void (*function)(void*), void* argument, void* stack_top) {
  const uint64_t all = ~uint64_t{0};
  uint64_t before = 0;
  ProtectedCall call = {function, argument};
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
  if (stack_top) {
    ticktree_call_on_stack(&call, keep_state_and_call, stack_top);
  } else {
    keep_state_and_call(&call);
  }
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, &before, nullptr, sizeof before);
}

void wait_while(uint32_t& word, uint32_t value) {
  const long result = system_call(SYS_futex, &word, kFutexWaitPrivate, value, nullptr);
  if (result < 0 && result != -EAGAIN) back_off(~0U);  // A sandbox may forbid it.
}

void wake_one(uint32_t& word) { system_call(SYS_futex, &word, kFutexWakePrivate, 1); }

void back_off(unsigned attempt) {
  if (attempt < 200) return;
  // Only a real sleep lets a holder of lower priority run.
  const timespec pause = {0, attempt < 220 ? 1000 : 200000};
  system_call(SYS_nanosleep, &pause, nullptr);
}

bool has_thread_storage() {
  static bool is_known;
  if (arch::load(is_known)) return true;
#ifdef __x86_64__
  constexpr long kGetFs = 0x1003;
  uintptr_t base = 1;  // As good as set, if the call is refused.
  system_call(SYS_arch_prctl, kGetFs, &base);
#else
  const auto base = reinterpret_cast<uintptr_t>(arch::opaque(__builtin_thread_pointer()));
#endif
  if (base) arch::store(is_known, true);
  return base;
}

TICKTREE_THREAD_LOCAL bool is_interrupting;

uint64_t clock_ns() {
  if (timespec own = {};
      is_interrupting && system_call(SYS_clock_gettime, CLOCK_MONOTONIC, &own) == 0)
    return to_ns(own);
  // Not on the stack, which may be ours and passes from thread to thread: ThreadSanitizer sees this
  // write, and would report a race.
  static TICKTREE_THREAD_LOCAL timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);  // libc's, for the sake of the vDSO.
  for (;;) {  // A signal handler may read the clock again between these loads.
    const timespec copy = {arch::load(time.tv_sec), arch::load(time.tv_nsec)};
    if (copy.tv_sec == arch::load(time.tv_sec)) return to_ns(copy);
  }
}

uint64_t unix_ns() {
  timespec time = {};
  system_call(SYS_clock_gettime, CLOCK_REALTIME, &time);
  return to_ns(time);
}

bool counter_is_fit() {
  int access = PR_TSC_ENABLE;
  system_call(SYS_prctl, PR_GET_TSC, &access);
  if (access != PR_TSC_ENABLE) return false;
  // The kernel has compared the cores, and withdraws a counter that drifts.
  char sources[256];
  const size_t size =
      read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
                      sizeof sources);
  for (size_t i = 0; i < size; ++i) {
    const Text rest = {sources + i, size - i};
    if (i && sources[i - 1] != ' ') continue;
    if (starts_with(rest, text_of("tsc ")) || starts_with(rest, text_of("arch_sys_counter")))
      return true;
  }
  return size == 0 && arch::counter_is_invariant();
}

uint32_t process_id() { return static_cast<uint32_t>(system_call(SYS_getpid)); }
uint32_t parent_process_id() { return static_cast<uint32_t>(system_call(SYS_getppid)); }
uint32_t thread_id() { return static_cast<uint32_t>(system_call(SYS_gettid)); }

bool thread_is_gone(uint32_t id) { return system_call(SYS_tgkill, process_id(), id, 0) == -ESRCH; }

void read_thread_name(uint32_t id, char* name) {
  char found[17] = {};
  if (id == thread_id()) {
    system_call(SYS_prctl, PR_GET_NAME, found);
  } else {
    char path[48];
    TextBuilder(path) << "/proc/self/task/" << id << "/comm";
    if (const size_t size = read_small_file(path, found, 16)) found[size - 1] = 0;
  }
  if (found[0]) TextBuilder(name, format::kThreadNameBytes) << found;
}

bool is_privileged() { return auxiliary_value(AT_SECURE); }

const char* environment(const char* name) {
  if (is_privileged()) return nullptr;
  const Text wanted = text_of(name);
  if (!__environ) return early_environment(wanted);
  for (char** entry = __environ; *entry; ++entry) {
    if (starts_with(text_of(*entry, wanted.size), wanted) && (*entry)[wanted.size] == '=')
      return *entry + wanted.size + 1;
  }
  return nullptr;
}

Text program_name() {
  const Text path = text_of(reinterpret_cast<const char*>(auxiliary_value(AT_EXECFN)));
  size_t start = path.size;
  while (start && path.data[start - 1] != '/') --start;
  return start < path.size ? Text{path.data + start, path.size - start} : text_of("program");
}

size_t read_command_line(char* text, size_t capacity) {
  return read_small_file("/proc/self/cmdline", text, capacity);
}

size_t read_host_name(char* text, size_t capacity) {
  utsname names;
  if (system_call(SYS_uname, &names) != 0) return 0;
  TextBuilder(text, capacity) << names.nodename;
  return text_of(text).size;
}

size_t read_current_folder(char* text, size_t capacity) {
  const long size = system_call(SYS_getcwd, text, capacity);
  return size > 0 && text[0] == '/' ? static_cast<size_t>(size - 1) : 0;
}

bool is_same_path(Text left, Text right) { return left == right; }

bool is_absolute(const char* path) { return path[0] == '/'; }

ThreadUse thread_use() {
  timespec time;
  rusage usage;
  if (system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time) != 0 ||
      system_call(SYS_getrusage, RUSAGE_THREAD, &usage) != 0)
    return {};
  return {to_ns(time), static_cast<uint64_t>(usage.ru_nvcsw),
          static_cast<uint64_t>(usage.ru_nivcsw)};
}

uint64_t resident_bytes() {
  char text[64] = {};
  const char* at = text;
  read_small_file("/proc/self/statm", text, sizeof text - 1);
  while (*at && *at++ != ' ') continue;
  uint64_t pages = 0;
  for (; *at >= '0'; ++at) pages = pages * 10 + static_cast<uint64_t>(*at - '0');
  return pages * auxiliary_value(AT_PAGESZ);
}

bool has_heap_library() { return ticktree_heap_library_; }

void warn(const char* text) {
  struct stat now;
  if (system_call(SYS_fstat, STDERR_FILENO, &now) != 0 || now.st_dev != first_stderr.st_dev ||
      now.st_ino != first_stderr.st_ino)
    return;
  write_quietly(STDERR_FILENO, text_of(text));
}

void append_to_file(const char* path, Text text) {
  const long file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  if (file < 0) return;
  write_quietly(file, text);
  system_call(SYS_close, file);
}

void watch_process(void* wiped, size_t size) {
  system_call(SYS_fstat, STDERR_FILENO, &first_stderr);
  // The wipe also catches _Fork and clone; the handler also serves kernels that lack the wipe.
  system_call(SYS_madvise, wiped, size, kWipeOnFork);
  pthread_atfork(nullptr, nullptr, runtime::upcall::on_fork_child);
  has_thread_exit_key =
      pthread_key_create(&thread_exit_key, [](void*) { runtime::upcall::on_thread_exit(); }) == 0;
}

void watch_this_thread() {
  if (has_thread_exit_key) pthread_setspecific(thread_exit_key, &thread_exit_key);
}

bool call_on_signal(const char* signal, void (*handler)(int)) {
  struct sigaction action;
  arch::zero_bytes(&action, sizeof action);
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  return sigaction(format::snapshot_signal(signal), &action, nullptr) == 0;
}

bool is_readable(uintptr_t address) {
  // The kernel reads the set before it rejects the request.
  return system_call(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(uint64_t)) != -EFAULT;
}

}  // namespace ticktree::os
