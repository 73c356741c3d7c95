/* sampled KIND: programs whose time is known to lie in one place. Each does a fixed amount of
 * work, so a busy machine changes nothing. */
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noipa))
#define UNSEEN static inline __attribute__((no_instrument_function, always_inline))

#ifdef _WIN32
#include <windows.h>
#else
#include <unistd.h>
#define Sleep(ms) usleep((ms)*1000)
#endif

#define REPEAT(times) for (int done = 0; done < (times); ++done)

static volatile unsigned sink;

UNSEEN unsigned churn(unsigned value, int rounds) {
  for (int i = 0; i < rounds; ++i) value = value * 1664525U + (value >> 7);
  return value;
}

APART unsigned heavy(unsigned value) { return churn(value, 400); }
APART unsigned light(unsigned value) { return value + 1; }

APART void muted(void) { REPEAT(1500000) sink = light(heavy(sink)); }

/* In plain.c, which has no hooks. */
unsigned library(unsigned value);

/* Its frame is larger than what a sample copies of the stack on Windows. */
APART void computes(void) {
  volatile char room[40000];
  REPEAT(500) room[sink % sizeof room] = sink = library(sink);
}

APART void rests(void) { Sleep(300); }

APART void hookless(void) {
  computes();
  rests();
}

#ifdef _WIN32
static volatile LONG has_worked;

APART DWORD WINAPI endless(void* unused) {
  REPEAT(500) sink = library(sink);
  for (has_worked = 1;;) sink = library(sink);
}

/* The process ends while its worker has samples that no hook has seen. */
APART void abandons(void) {
  CreateThread(NULL, 0, endless, NULL, 0, NULL);
  while (!has_worked) Sleep(10);
}

static CRITICAL_SECTION lock;
static volatile long total;

APART DWORD WINAPI contender(void* unused) {
  REPEAT(2000) {
    SetLastError(done);
    EnterCriticalSection(&lock);
    const long before = total;
    for (int i = 0; i < 50; ++i) sink = heavy(sink);
    total = before + 1;
    LeaveCriticalSection(&lock);
    for (int i = 0; i < 50; ++i) sink = heavy(sink);
    if (GetLastError() != (DWORD)done) exit(3);
  }
  return 0;
}

APART DWORD WINAPI brief(void* unused) { return light(0); }

/* Holds locks, counts suspensions, and unloads the code that it has been sampled in. */
APART void hard(void) {
  InitializeCriticalSection(&lock);
  HANDLE threads[3];
  for (int i = 0; i < 3; ++i) threads[i] = CreateThread(NULL, 0, contender, NULL, 0, NULL);
  while (WaitForSingleObject(threads[0], 1) == WAIT_TIMEOUT) {
    const DWORD before = SuspendThread(threads[0]);
    if (before != (DWORD)-1 && (before != 0 || ResumeThread(threads[0]) != 1)) exit(4);
  }
  WaitForMultipleObjects(3, threads, TRUE, INFINITE);
  if (total != 6000) exit(5);
  for (int i = 0; i < 50; ++i)
    WaitForSingleObject(CreateThread(NULL, 0, brief, NULL, 0, NULL), INFINITE);
  for (int i = 0; i < 5; ++i) {
    const HMODULE plugin = LoadLibraryA("plain.dll");
    unsigned (*const work)(unsigned) = (void*)GetProcAddress(plugin, "library");
    REPEAT(50) sink = work(sink);
    FreeLibrary(plugin);
    sink = light(sink);
  }
}
#endif

int main(int argc, char** argv) {
  if (!strcmp(argv[1], "muted")) muted();
  if (!strcmp(argv[1], "hookless")) hookless();
#ifdef _WIN32
  if (!strcmp(argv[1], "abandons")) abandons();
  if (!strcmp(argv[1], "hard")) hard();
#endif
  return 0;
}
