// The hooks and the drain, in this very process. It records to TICKTREE_OUTPUT, so set that to a
// scratch file; TICKTREE_MODE chooses what the drain does.
#include <benchmark/benchmark.h>
#include <ticktree.h>

#include <string>

extern "C" {
void leaf_with_arguments();
void leaf_bare();
}

namespace {

constexpr int kBatch = 1 << 16;  // Several rings' worth, so that each batch has its drains.

template <typename Body>
void repeat(benchmark::State& state, Body body) {
  while (state.KeepRunningBatch(kBatch)) {
    for (int i = 0; i < kBatch; ++i) body();
  }
}

void TwoRdtsc(benchmark::State& state) {
  repeat(state, [] { asm volatile("rdtsc; rdtsc" ::: "rax", "rdx"); });
}
void Call(benchmark::State& state) { repeat(state, leaf_with_arguments); }
void BareCall(benchmark::State& state) { repeat(state, leaf_bare); }
void Region(benchmark::State& state) {
  repeat(state, [] { TICKTREE_REGION("Bench:Region"); });
}
void RegionNamedAtRunTime(benchmark::State& state) {
  const std::string name = "Bench:Level" + std::to_string(state.threads());
  repeat(state, [&name] { TICKTREE_REGION(name.c_str()); });
}
void Value(benchmark::State& state) {
  repeat(state, [] { TICKTREE_VALUE("depth", 42); });
}

// A fixed count keeps the trace to a few hundred megabytes.
constexpr int kCalls = 32 * kBatch;
BENCHMARK(TwoRdtsc)->Iterations(kCalls);
BENCHMARK(Call)->Iterations(kCalls);
BENCHMARK(BareCall)->Iterations(kCalls);
BENCHMARK(Region)->Iterations(kCalls);
BENCHMARK(RegionNamedAtRunTime)->Iterations(kCalls);
BENCHMARK(Value)->Iterations(kCalls);

}  // namespace
