// In C++20, these strings use members of std::allocator that libstdc++ has no code for.
#include <cstdio>
#include <string>

__attribute__((noinline)) std::size_t underline(std::size_t size) {
  return std::string(size, '=').size() + std::wstring(size, L'=').size();
}

int main(int argc, char** /*argv*/) { std::printf("%zu\n", underline(argc + 49)); }
