// Values of each kind, good and bad. It prints errno and its results, which --args must not change.
#include <sys/mman.h>
#include <ticktree.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#define STEP [[gnu::noinline]]

struct Peer {
  char name[8];
  unsigned port : 12;
};
struct Base {
  long id;
};
struct Request : Base {
  std::string path;
  std::unique_ptr<Peer> peer;
  const void* words[2];
};

volatile long sink;

STEP long serve(const Request* request) { return sink = request ? request->id : -1; }
STEP void show(int which, const char* text) { sink = which + reinterpret_cast<long>(text); }
STEP void store(const char* bytes, int size) { sink = bytes[size - 1]; }
STEP int fail(int code) {
  if (code) throw std::runtime_error("failed");
  return static_cast<int>(sink);
}
STEP int survive(int code, ...) {
  va_list rest;
  va_start(rest, code);
  sink = static_cast<long>(va_arg(rest, double));
  va_end(rest);
  try {
    return fail(code);
  } catch (const std::exception&) {
    return -code;
  }
}

int main(int argc, char**) {
  if (argc > 1) std::thread([] {}).join();
  errno = EDOM;
  const Request request = {
      {42},
      "/index",
      std::make_unique<Peer>(Peer{{'1', '2', '3', '4', '5', '6', '7', '8'}, 443}),
      {"GET", "secret-word"}};
  serve(&request);
  serve(nullptr);

  // Far from where later mappings go, so that none fills the hole.
  char* const pages =
      static_cast<char*>(mmap(reinterpret_cast<void*>(1UL << 40), 3 * 4096, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(pages, 'x', 3 * 4096);
  mprotect(pages + 4096, 4096, PROT_NONE);
  munmap(pages + 2 * 4096, 4096);
  const char* const volatile texts[] = {nullptr,
                                        reinterpret_cast<const char*>(8),
                                        reinterpret_cast<const char*>(-4096L),
                                        pages + 4096,
                                        pages + 2 * 4096,
                                        pages + 4093,
                                        pages,
                                        "\x1b[2J\"</script>\n\xff"};
  for (int which = 0; which < 8; ++which) show(which, texts[which]);
  store(pages + sink % 2, 4 + argc / 9);
  TICKTREE_TEXT("logged", "secret-text");
  TICKTREE_TEXT("wild", texts[4]);
  const int error = errno;
  std::printf("%d %d\n", error, survive(7 + argc / 9, 0.5));
}
