// A library that has no hooks, unless the test gives it some.
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <cstdarg>

#define API extern "C" __declspec(dllexport)

API int counter;
int counter = 3;

API double mix(int a, double b, int c, float d, int e, double f, int g) {
  return a + 10 * b + 100 * c + 1000 * d + 1e4 * e + 1e5 * f + 1e6 * g;
}

API int sum(int count, ...) {
  va_list numbers;
  va_start(numbers, count);
  int total = 0;
  while (count--) total = total * 3 % 1000003 + va_arg(numbers, int);
  va_end(numbers);
  return total;
}

API DWORD swap_error(DWORD error) {
  const DWORD before = GetLastError();
  SetLastError(error);
  return before;
}

API void for_each(int count, void (*visit)(int)) {
  for (int index = 0; index < count; ++index) visit(index);
}

API int found_later() { return counter; }

namespace geo {
__declspec(dllexport) int area(int side) { return side * side; }
}  // namespace geo
