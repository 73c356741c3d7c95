// Memory, clocks, threads and the process's own life, on Windows.
#include <windows.h>
// These two need windows.h first.
#include <psapi.h>
#include <winternl.h>

#include "runtime/os/text.h"
#include "runtime/os/windows/process.h"
#include "runtime/os/windows/text.h"
#include "trace/format/chunk.h"

namespace ticktree::os {
namespace {

constexpr uint64_t kSecond = 1000000000;
constexpr ULONG kProcessBasicInformation = 0;
constexpr ULONG kThreadNameInformation = 38;

using Query = LONG NTAPI(HANDLE, ULONG, void*, ULONG, ULONG*);

Query* query_process;
Query* query_thread;
BOOLEAN(NTAPI* is_shutting_down)();
void(WINAPI* read_precise_time)(FILETIME*);
uint64_t clock_rate;
HANDLE first_stderr;

}  // namespace

void attach_to_process(HINSTANCE self) {
  // Threads keep pointers into the runtime after the last plugin has gone.
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(self), &self);
  find_function(L"ntdll.dll", "NtQueryInformationProcess", query_process);
  find_function(L"ntdll.dll", "NtQueryInformationThread", query_thread);
  find_function(L"ntdll.dll", "RtlDllShutdownInProgress", is_shutting_down);
  find_function(L"kernel32.dll", "GetSystemTimePreciseAsFileTime", read_precise_time);
  LARGE_INTEGER rate;
  QueryPerformanceFrequency(&rate);
  clock_rate = static_cast<uint64_t>(rate.QuadPart);
}

void* Memory::allocate(size_t bytes) {
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void* Memory::allocate_for_good(size_t bytes) { return allocate(bytes); }

// The thread's block follows it from fiber to fiber, and so tells nothing of where it came from.
bool is_on_own_stack(uintptr_t /*address*/) { return false; }

void Memory::release(void* block, size_t /*bytes*/) { VirtualFree(block, 0, MEM_RELEASE); }

void back_off(unsigned attempt) {
  if (attempt >= 200) Sleep(attempt < 220 ? 0 : 1);
}

bool others_were_killed() { return is_shutting_down && is_shutting_down(); }

uint64_t clock_ns() {
  LARGE_INTEGER now;
  QueryPerformanceCounter(&now);
  const auto ticks = static_cast<uint64_t>(now.QuadPart);
  return ticks / clock_rate * kSecond + ticks % clock_rate * kSecond / clock_rate;
}

uint64_t unix_ns() {
  FILETIME now;
  (read_precise_time ? read_precise_time : GetSystemTimeAsFileTime)(&now);
  return unix_ns_of(now);
}

bool counter_is_fit() { return arch::counter_is_invariant(); }

uint32_t process_id() { return GetCurrentProcessId(); }
uint32_t thread_id() { return GetCurrentThreadId(); }

uint32_t parent_process_id() {
  uintptr_t words[6] = {};  // PROCESS_BASIC_INFORMATION, whose last field the SDK leaves unnamed.
  query_process(GetCurrentProcess(), kProcessBasicInformation, words, sizeof words, nullptr);
  return static_cast<uint32_t>(words[5]);
}

bool thread_is_gone(uint32_t id) {
  const HANDLE thread = OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, id);
  if (!thread) return true;
  // Ids are reused quickly. The caller is adopting a thread, so if the id is its own, it is new.
  const bool is_gone = WaitForSingleObject(thread, 0) == WAIT_OBJECT_0 ||
                       GetProcessIdOfThread(thread) != process_id() || id == thread_id();
  CloseHandle(thread);
  return is_gone;
}

// GetThreadDescription would allocate from the host's heap.
void read_thread_name(uint32_t id, char* name) {
  // A thread asks for its own name with each full ring, so that takes one system call.
  const bool is_own = id == thread_id();
  const HANDLE thread =
      is_own ? GetCurrentThread() : OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, id);
  if (!thread) return;
  struct {
    UNICODE_STRING text;
    wchar_t room[512];
  } found;
  if (query_thread(thread, kThreadNameInformation, &found, sizeof found, nullptr) >= 0 &&
      found.text.Length)
    narrow(found.text.Buffer, found.text.Length / sizeof(wchar_t), name, format::kThreadNameBytes);
  if (!is_own) CloseHandle(thread);
}

ThreadUse thread_use() { return {}; }  // Windows does not say why a thread was switched out.

uint64_t resident_bytes() {
  PROCESS_MEMORY_COUNTERS counters;
  return GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters)
             ? counters.WorkingSetSize
             : 0;
}

void warn(const char* text) {
  DWORD written = 0;
  if (first_stderr && GetStdHandle(STD_ERROR_HANDLE) == first_stderr)
    WriteFile(first_stderr, text, static_cast<DWORD>(text_of(text).size), &written, nullptr);
}

void append_to_file(const char* path, Text text) {
  const HANDLE file = CreateFileW(WidePath(path), FILE_APPEND_DATA,
                                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                  OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) return;
  DWORD written = 0;
  WriteFile(file, text.data, static_cast<DWORD>(text.size), &written, nullptr);
  CloseHandle(file);
}

void watch_process(void* /*wiped*/, size_t /*size*/) {
  first_stderr = GetStdHandle(STD_ERROR_HANDLE);
}

void watch_this_thread() {}  // DllMain hears of them all.

bool call_on_signal(const char* /*signal*/, void (* /*handler*/)(int)) { return false; }

#ifndef _WIN64
StackRange stack_around(uintptr_t address) {
  ULONG_PTR low = 0;
  ULONG_PTR base = 0;
  GetCurrentThreadStackLimits(&low, &base);
  return address >= low && address < base ? StackRange{low, base} : StackRange{};
}
#endif

bool is_readable(uintptr_t address) {
  const auto* block = reinterpret_cast<const NT_TIB*>(NtCurrentTeb());
  const auto* place = reinterpret_cast<const void*>(address);
  if (place >= block->StackLimit && place < block->StackBase) return true;
  MEMORY_BASIC_INFORMATION region;
  return VirtualQuery(place, &region, sizeof region) && region.State == MEM_COMMIT &&
         !(region.Protect & (PAGE_NOACCESS | PAGE_GUARD | PAGE_EXECUTE));
}

}  // namespace ticktree::os
