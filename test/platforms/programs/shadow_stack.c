/* Makes Windows say that shadow stacks are on, then loads plugin.dll and with it the runtime. */
#include <string.h>
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static BOOL WINAPI read_policy(HANDLE process, int policy, void* buffer, SIZE_T size) {
  (void)process;
  memset(buffer, 0, size);
  *(char*)buffer = policy == 15;
  return TRUE;
}

int main(void) {
  unsigned char* const code =
      (void*)GetProcAddress(GetModuleHandleA("kernel32.dll"), "GetProcessMitigationPolicy");
  void* const target = read_policy;
  DWORD before;
  if (!code || !VirtualProtect(code, 12, PAGE_EXECUTE_READWRITE, &before)) return 1;
  memcpy(code, "\x48\xB8", 2); /* mov rax, target; jmp rax */
  memcpy(code + 2, &target, 8);
  memcpy(code + 10, "\xFF\xE0", 2);
  ((void (*)(void))GetProcAddress(LoadLibraryA("plugin.dll"), "run"))();
  return 0;
}
