// work KIND: programs whose time is known to lie in one place. Each runs for a fixed processor
// time, so a busy machine changes nothing.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define UNSEEN static inline __attribute__((no_instrument_function, always_inline))

UNSEEN long cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_MS(ms) for (const long end = cpu_ms() + (ms); cpu_ms() < end;)

static volatile unsigned sink;

// walk waits for memory, and is_low is two instructions on registers.
enum { kCells = 1 << 24 };
APART int is_low(unsigned cell, unsigned limit) { return cell < limit; }

APART void walk(const unsigned* next) {
  unsigned cell = 0;
  FOR_MS(600) {
    for (int i = 0; i < 10000; ++i) {
      cell = next[cell];
      sink += is_low(cell, kCells / 2);
    }
  }
}

static void misses_cache(void) {
  unsigned* const next = malloc(kCells * sizeof *next);
  for (unsigned i = 0; i < kCells; ++i) next[i] = (i * 1664525U + 1013904223U) % kCells;
  walk(next);
}

// lookup is quick while the table is small, and then is nearly all of the run.
static int table[60000];
static int used;

APART int lookup(int key) {
  for (int i = 0; i < used; ++i) {
    if (table[i] == key) return i;
  }
  return -1;
}

APART int scale(int key) {
  asm volatile("");
  return key * 7;
}

static void grows_slow(void) {
  for (int i = 0; i < 100000; ++i) sink = lookup(i);
  for (int i = 0; i < 60000; ++i) {
    int key = i;
    for (int j = 0; j < 10; ++j) key = scale(key) / 7;
    if (lookup(key) < 0) table[used++] = key;
  }
}

APART void list_keys(void) { usleep(80000); }

APART void handle(int id) {
  asm volatile("");
  if (id == 900000) list_keys();
}

static void has_one_slow_call(void) {
  for (int id = 0; id < 1000000; ++id) handle(id);
}

// flush does no work of its own.
APART int flush(int file) { return write(file, table, 128) < 0; }

static void writes(void) {
  const int file = open("out.tmp", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (int i = 0; i < 400000; ++i) sink += flush(file);
}

UNSEEN unsigned churn(unsigned value) {
  for (int i = 0; i < 100000; ++i) value = value * 1664525U + (value >> 7);  // The hot line.
  return value;
}

APART void compute(void) { FOR_MS(200) sink = churn(sink); }

APART void copy(void) {
  static char from[1 << 16];
  static char to[1 << 16];
  void* (*volatile move)(void*, const void*, size_t) = memmove;
  FOR_MS(200) {
    for (int i = 0; i < 100; ++i) move(to, from, sizeof to);
  }
}

APART void* idle(void* unused) {
  pause();
  return unused;
}

static void computes_among_idlers(void) {
  pthread_t thread;
  for (int i = 0; i < 4; ++i) pthread_create(&thread, NULL, idle, NULL);
  compute();
  copy();
}

static void is_killed(void) {
  for (int i = 0; i < 3000000; ++i) sink = scale(i);
  compute();
  raise(SIGKILL);
}

APART void touch_pages(void) {
  enum { kPages = 20000, kPage = 4096 };
  char* const pages =
      mmap(NULL, kPages * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, kPages * kPage, MADV_NOHUGEPAGE);
  for (int i = 0; i < kPages; ++i) pages[i * kPage] = 1;
}

static void faults(void) {
  touch_pages();
  compute();
}

// Nearly all of its time is the kernel's.
APART void read_zeros(void) {
  static char block[1 << 20];
  const int file = open("/dev/zero", O_RDONLY);
  FOR_MS(400) sink += read(file, block, sizeof block);
}

static void uses_kernel(void) {
  read_zeros();
  compute();
}

int main(int argc, char** argv) {
#define KIND(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } kinds[] = {KIND(misses_cache),
               KIND(grows_slow),
               KIND(has_one_slow_call),
               KIND(writes),
               KIND(computes_among_idlers),
               KIND(is_killed),
               KIND(faults),
               KIND(uses_kernel)};
  for (size_t i = 0; argc > 1 && i < sizeof kinds / sizeof *kinds; ++i) {
    if (strcmp(argv[1], kinds[i].name) == 0) return kinds[i].run(), 0;
  }
  return 2;
}
