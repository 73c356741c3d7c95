/* Serves as many requests as its argument says, or until the file "stop" appears. Variables choose
 * a request that stalls, one after which it takes a snapshot, one in which it crashes, and one
 * after which it only waits. */
#include <stdio.h>
#include <stdlib.h>
#include <ticktree.h>
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define KEPT __attribute__((noinline, noclone))

static volatile int sink;
static int* volatile nowhere;

static long request_of(const char* name) { return getenv(name) ? atol(getenv(name)) : -1; }

KEPT void leaf(void) { ++sink; }
KEPT void stall(void) { Sleep(400); }
KEPT void crash(void) { *nowhere = 1; }

KEPT DWORD WINAPI idle(void* started) {
  SetEvent(started);
  Sleep(INFINITE);
  return 0;
}

KEPT void handle(long id, long stalls, long crashes) {
  TICKTREE_VALUE("id", id);
  if (id == stalls) stall();
  if (id == crashes) crash();
  for (int i = 0; i < 100; ++i) leaf();
}

int main(int argc, char** argv) {
  const long count = argc > 1 ? atol(argv[1]) : -1;
  const long stalls = request_of("STALL");
  const long crashes = request_of("CRASH");
  const long snaps = request_of("SNAP");
  const long last = request_of("LAST");
  const HANDLE started = CreateEventA(NULL, FALSE, FALSE, NULL);
  CreateThread(NULL, 0, idle, started, 0, NULL);
  WaitForSingleObject(started, INFINITE);
  for (long id = 0; id != count; ++id) {
    if (last < 0 || id <= last) handle(id, stalls, crashes);
    if (id == snaps && ticktree_snapshot("snap.ticks") != 0) return 1;
    if (count >= 0 || id % 50) continue;
    if (id == 1000) {
      FILE* const file = fopen("pid", "w");
      fprintf(file, "%lu", GetCurrentProcessId());
      fclose(file);
      rename("pid", "serving");
    }
    if (GetFileAttributesA("stop") != INVALID_FILE_ATTRIBUTES) break;
    Sleep(10);
  }
  return 0;
}
