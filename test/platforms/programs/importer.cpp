// Calls vendor.dll in every way that a stand-in could spoil. Its output is the same, timed or not.
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <csetjmp>
#include <cstdio>

extern "C" {
__declspec(dllimport) extern int counter;
__declspec(dllimport) double mix(int, double, int, float, int, double, int);
int sum(int count, ...);
DWORD swap_error(DWORD error);
void for_each(int count, void (*visit)(int));
}
namespace geo {
int area(int side);
}

#define KEPT __attribute__((noinline, noclone))
#define TEN(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, n + 9

static std::jmp_buf way_out;

KEPT void throws(int index) {
  if (index == 2) throw index;
}

KEPT void jumps(int index) {
  if (index == 1) std::longjmp(way_out, 1);
}

KEPT void escape() {
  try {
    for_each(5, throws);
  } catch (int index) {
    std::printf("caught %d\n", geo::area(index));
  }
  if (!setjmp(way_out)) for_each(5, jumps);
  std::printf("jumped %d\n", geo::area(counter));
}

KEPT void pass_arguments() {
  std::printf("%.1f %d\n", mix(1, 2, 3, 4, 5, 6, 7), sum(4, 1, 2, 3, 4));
  std::printf("%d\n", sum(41, TEN(1), TEN(20), TEN(300), TEN(4000), 5));
}

int main() {
  pass_arguments();
  escape();
  int kept = 0;
  for (DWORD error = 0; error < 50000; ++error) {
    SetLastError(error);
    kept += swap_error(error + 7) == error && GetLastError() == error + 7;
  }
  const HMODULE vendor = GetModuleHandleA("vendor.dll");
  const FARPROC later = GetProcAddress(vendor, "found_later");
  std::printf("%d %d %d\n", kept, static_cast<int>(later()),
              later == GetProcAddress(vendor, "found_later"));
}
