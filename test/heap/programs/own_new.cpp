// Replaces one operator new, which the array form has to go on calling.
#include <cstdio>
#include <cstdlib>

int calls;
char* volatile block;

void* operator new(std::size_t size) { return ++calls, std::malloc(size + 1); }
void operator delete(void* pointer) noexcept { std::free(pointer); }

int main() {
  block = new char[999];
  delete[] block;
  std::printf("%d\n", calls);
}
