/* stopper suspend|terminate imported|looked-up lock|slot
 * Stops a thread while the runtime writes on its behalf, under a lock or into a flight recording's
 * only free slot, and then has another thread need the same. To catch that moment, it takes the
 * place of the runtime's WriteFile. */
#include <string.h>
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define KEPT __attribute__((noinline, noclone))
#define PLAIN __attribute__((no_instrument_function))

static volatile int sink;
static volatile DWORD victim_id;
static volatile BOOL is_released;
static BOOL is_imported, wants_lock;
static HANDLE reached;

PLAIN static BOOL WINAPI slow_write(HANDLE file, const void* data, DWORD size, DWORD* written,
                                    OVERLAPPED* place) {
  /* Room is reserved by writing one byte. */
  if (GetCurrentThreadId() == victim_id && (size == 1) == wants_lock) {
    victim_id = 0;
    SetEvent(reached);
    Sleep(100);
    while (!is_imported && !is_released) Sleep(1);
  }
  return WriteFile(file, data, size, written, place);
}

PLAIN static void replace_write(void) {
  char* const base = (char*)GetModuleHandleA("ticktree.dll");
  const IMAGE_NT_HEADERS* const headers = (void*)(base + ((IMAGE_DOS_HEADER*)base)->e_lfanew);
  const IMAGE_DATA_DIRECTORY table =
      headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
  void** const slots = (void**)(base + table.VirtualAddress);
  DWORD rights;
  VirtualProtect(slots, table.Size, PAGE_READWRITE, &rights);
  for (size_t i = 0; i < table.Size / sizeof *slots; ++i) {
    if (slots[i] == (void*)GetProcAddress(GetModuleHandleA("kernel32.dll"), "WriteFile"))
      slots[i] = (void*)slow_write;
  }
}

KEPT void spin(void) { ++sink; }
KEPT void before(void) { ++sink; }
KEPT void meanwhile(void) { ++sink; }

KEPT DWORD WINAPI idle(void* unused) {
  SetEvent(reached);
  Sleep(INFINITE);
  return 0;
}

KEPT DWORD WINAPI victim(void* unused) {
  victim_id = GetCurrentThreadId();
  while (!is_released) spin();
  return 0;
}

KEPT DWORD WINAPI other(void* unused) {
  for (int i = 0; i < 100000; ++i) meanwhile();
  return 0;
}

int main(int argc, char** argv) {
  const BOOL suspends = !strcmp(argv[1], "suspend");
  is_imported = !strcmp(argv[2], "imported");
  wants_lock = !strcmp(argv[3], "lock");
  reached = CreateEventA(NULL, FALSE, FALSE, NULL);
  replace_write();
  for (int i = 0; i < 100; ++i) before();
  /* Their rings use up the slots. */
  for (int i = 0; !wants_lock && i < 16; ++i) {
    CreateThread(NULL, 0, idle, NULL, 0, NULL);
    WaitForSingleObject(reached, INFINITE);
  }
  DWORD id;
  const HANDLE thread = CreateThread(NULL, 0, victim, NULL, 0, &id);
  WaitForSingleObject(reached, INFINITE);

  const HMODULE kernel = GetModuleHandleA("kernel32.dll");
  DWORD(WINAPI * suspend)(HANDLE) = (void*)GetProcAddress(kernel, "SuspendThread");
  BOOL(WINAPI * terminate)(HANDLE, DWORD) = (void*)GetProcAddress(kernel, "TerminateThread");
  if (is_imported) {
    suspend = SuspendThread;
    terminate = TerminateThread;
    if (suspend(NULL) != (DWORD)-1 || GetLastError() != ERROR_INVALID_HANDLE) return 1;
  }
  const HANDLE weak = OpenThread(suspends ? THREAD_SUSPEND_RESUME : THREAD_TERMINATE, FALSE, id);
  if (suspends ? suspend(weak) != 0 || suspend(weak) != 1 : !terminate(weak, 7)) return 2;

  WaitForSingleObject(CreateThread(NULL, 0, other, NULL, 0, NULL), INFINITE);
  if (!suspends) WaitForSingleObject(thread, INFINITE);
  is_released = TRUE;
  if (suspends && (ResumeThread(weak) != 2 || ResumeThread(weak) != 1)) return 3;
  WaitForSingleObject(thread, INFINITE);
  DWORD status;
  return GetExitCodeThread(thread, &status) && status == (suspends ? 0 : 7) ? 0 : 4;
}
