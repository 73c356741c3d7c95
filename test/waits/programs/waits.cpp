// One way of waiting, or of using files, chosen by the first argument.
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <string>
#include <thread>

#define NOINLINE __attribute__((noinline))
#define UNRECORDED __attribute__((no_instrument_function))

std::mutex mutex;
std::condition_variable condition;
std::atomic<bool> is_held;

UNRECORDED void burn(long millis) {
  timespec start, now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  do {
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec <
           millis * 1000000);
}

// No node, and no reliance on how soon the other thread gets to run.
template <typename Condition>
UNRECORDED void await(Condition holds) {
  const timespec time = {0, 100000};
  while (!holds()) syscall(SYS_nanosleep, &time, nullptr);
}

NOINLINE void compute() { burn(60); }
NOINLINE void nap() { usleep(60000); }

// Two threads on one processor: each is preempted while the other runs.
NOINLINE void split() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  std::thread other(compute);
  compute();
  other.join();
  nap();
}

NOINLINE void first_half() { usleep(100000); }
NOINLINE void second_half() { usleep(200000); }
NOINLINE void victim() { const std::lock_guard<std::mutex> lock(mutex); }

NOINLINE void hog(bool forever) {
  pthread_setname_np(pthread_self(), "hog");
  mutex.lock();
  is_held = true;
  await(
      [] { return __atomic_load_n(&mutex.native_handle()->__data.__lock, __ATOMIC_RELAXED) > 1; });
  first_half();
  if (forever) std::exit(0);
  second_half();
  mutex.unlock();
  nap();
}

NOINLINE void contend(bool forever) {
  std::thread holder(hog, forever);
  await([] { return is_held.load(); });
  victim();
  holder.join();
  victim();
}

pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;

NOINLINE void share(bool writes) {
  pthread_setname_np(pthread_self(), "hog");
  writes ? pthread_rwlock_wrlock(&shared) : pthread_rwlock_rdlock(&shared);
  const unsigned alone = shared.__data.__readers;
  is_held = true;
  await([=] { return __atomic_load_n(&shared.__data.__readers, __ATOMIC_RELAXED) != alone; });
  second_half();
  pthread_rwlock_unlock(&shared);
}

NOINLINE void contend_shared(bool holder_writes) {
  std::thread holder(share, holder_writes);
  await([] { return is_held.load(); });
  holder_writes ? pthread_rwlock_rdlock(&shared) : pthread_rwlock_wrlock(&shared);
  pthread_rwlock_unlock(&shared);
  holder.join();
}

// Between two events, more switches than the kernel's ring holds; before that, many single ones.
NOINLINE void doze() { usleep(500); }
NOINLINE void fidget() {
  const timespec time = {0, 100000};
  for (int i = 0; i < 700; ++i) syscall(SYS_nanosleep, &time, nullptr);
}

NOINLINE void clean_up() { std::puts("cleaned"); }

NOINLINE void* await_forever(void*) {
  struct Guard {
    UNRECORDED ~Guard() { clean_up(); }
  } guard;
  pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(&own);
  for (;;) pthread_cond_wait(&never, &own);
}

NOINLINE void cancel() {
  pthread_t thread;
  pthread_create(&thread, nullptr, await_forever, nullptr);
  pthread_cancel(thread);
  pthread_join(thread, nullptr);
}

NOINLINE void save() {
  const int file = open("a <b>.txt", O_WRONLY | O_CREAT, 0640);
  for (int i = 0; i < 3; ++i) {
    if (write(file, "0123456789", 10) != 10) std::abort();
  }
  fsync(file);
  close(file);
}

// Its descriptor has the number that `save` used.
NOINLINE void log_lines() {
  FILE* file = std::fopen("log.txt", "w");
  for (int i = 0; i < 100; ++i) std::fprintf(file, "%04d\n", i);
  std::fclose(file);
}

NOINLINE void load() {
  FILE* file = std::fopen("a <b>.txt", "r");
  while (std::fgetc(file) != EOF) {
  }
  std::fclose(file);
  if (open("missing", O_RDONLY) != -1 || errno != ENOENT) std::abort();
}

// The owner dies, and the next one does not repair it.
bool stays_unrecoverable() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_t mutex;
  pthread_mutex_init(&mutex, &attributes);
  std::thread([&mutex] { pthread_mutex_lock(&mutex); }).join();
  return pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_unlock(&mutex) == 0 &&
         pthread_mutex_lock(&mutex) == ENOTRECOVERABLE &&
         pthread_mutex_lock(&mutex) == ENOTRECOVERABLE;
}

int main(int, char** argv) {
  const std::string way = argv[1];
  if (way == "split") split();
  if (way == "contend" || way == "stuck") contend(way == "stuck");
  if (way == "reader" || way == "writer") contend_shared(way == "writer");
  if (way == "switches") {
    for (int i = 0; i < 100; ++i) doze();
    fidget();
  }
  if (way == "robust") return !stays_unrecoverable();
  if (way == "cancel") cancel();
  if (way == "files") save(), log_lines(), load();
  if (way == "fork") {
    const pid_t child = fork();
    nap();
    if (child) waitpid(child, nullptr, 0);
  }
}
