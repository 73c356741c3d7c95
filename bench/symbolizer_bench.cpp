// Symbolizes the program that TICKTREE_BENCH_MODULE names, or else this one.

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <random>

#include "symbolizer/module.h"

namespace ticktree::symbolizer {
namespace {

ModuleIdentity subject() {
  const char* path = std::getenv("TICKTREE_BENCH_MODULE");
  return {path != nullptr ? path : "/proc/self/exe"};
}

// What sealing does: opens the module, then resolves functions and 2.5 times as many call sites.
void Symbolize(benchmark::State& state) {
  const std::vector<Function> functions = Module(subject(), {}).functions();
  if (functions.empty()) state.SkipWithError("the module has no symbols");
  for ([[maybe_unused]] auto round : state) {
    std::mt19937 random(1);
    const auto any_address = [&] {
      const Function& function = functions[random() % functions.size()];
      return function.start + random() % (function.size + 1);
    };
    Module module(subject(), {});
    for (int i = 0; i < state.range(0); ++i) {
      benchmark::DoNotOptimize(module.function_at(any_address()));
    }
    for (int i = 0; i < state.range(0) * 5 / 2; ++i) {
      benchmark::DoNotOptimize(module.frames_at(any_address()));
    }
  }
}
BENCHMARK(Symbolize)->Arg(4)->Arg(2000)->Arg(100'000)->Unit(benchmark::kMillisecond);

void ListFunctions(benchmark::State& state) {
  for ([[maybe_unused]] auto round : state) {
    benchmark::DoNotOptimize(Module(subject(), {}).functions());
  }
}
BENCHMARK(ListFunctions)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ticktree::symbolizer
