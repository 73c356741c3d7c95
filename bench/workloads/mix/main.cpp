// Runs the named phases (all by default). Checksums go to stdout; each phase's own
// wall time goes to stderr, so an uninstrumented build tells what a profile should say.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>

extern "C" std::uint64_t phase_script();
extern "C" std::uint64_t phase_image();
std::uint64_t phase_json();
std::uint64_t phase_routes();
std::uint64_t phase_matrix();

struct Phase {
  const char* name;
  std::uint64_t (*run)();
};

int main(int argc, char** argv) {
  const Phase phases[] = {{"script", phase_script},
                          {"json", phase_json},
                          {"image", phase_image},
                          {"routes", phase_routes},
                          {"matrix", phase_matrix}};
  for (const Phase& phase : phases) {
    bool wanted = argc == 1;
    for (int i = 1; i < argc; ++i) wanted |= std::strcmp(argv[i], phase.name) == 0;
    if (!wanted) continue;
    const auto start = std::chrono::steady_clock::now();
    const std::uint64_t checksum = phase.run();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::printf("%s %llu\n", phase.name, static_cast<unsigned long long>(checksum));
    std::fprintf(stderr, "phase_%s %.6f\n", phase.name, took.count());
  }
}
