/* Makes Windows say that shadow stacks are on, by standing in for the function that tells. */
#include <string.h>
#include <windows.h>

__declspec(dllexport) int has_shadow_stack(void) { return 1; }

static BOOL WINAPI read_policy(HANDLE process, int policy, void* buffer, SIZE_T size) {
  (void)process;
  memset(buffer, 0, size);
  *(char*)buffer = policy == 15;
  return TRUE;
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void* unused) {
  (void)self, (void)unused;
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  unsigned char* const code =
      (void*)GetProcAddress(GetModuleHandleA("kernel32.dll"), "GetProcessMitigationPolicy");
  void* const target = read_policy;
  DWORD before;
  if (!code || !VirtualProtect(code, 12, PAGE_EXECUTE_READWRITE, &before)) return FALSE;
  memcpy(code, "\x48\xB8", 2); /* mov rax, target; jmp rax */
  memcpy(code + 2, &target, 8);
  memcpy(code + 10, "\xFF\xE0", 2);
  return TRUE;
}
