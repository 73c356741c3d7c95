// Megabytes of debug information and one call. Linked many times over, it makes a huge binary.
#include <filesystem>
#include <future>
#include <regex>

static volatile int sink;

__attribute__((constructor)) static void leaf() { sink = 1; }
