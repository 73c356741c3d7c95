// Sealing and replay, on the trace that TICKTREE_BENCH_TRACE names. Items are calls.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/sealing.h"
#include "callgraph/replay/timeline.h"

namespace {

namespace fs = std::filesystem;
using namespace ticktree;

// Names have a benchmark of their own.
callgraph::Recording open(const fs::path& path) {
  return {{path}, [](const trace::Process&, const trace::Journal&, const auto&) {
            return trace::SymbolTable();
          }};
}

template <typename Work>
void measure(benchmark::State& state, bool is_sealed, Work work) {
  const char* const input = std::getenv("TICKTREE_BENCH_TRACE");
  if (!input) return state.SkipWithError("set TICKTREE_BENCH_TRACE to a raw trace");
  const fs::path sealed = fs::path(input) += ".sealed";
  callgraph::Recording raw = open(input);
  const std::uint64_t calls = callgraph::build_profile(raw, {}).calls;
  callgraph::seal(raw, sealed, {});
  callgraph::Recording recording = open(is_sealed ? sealed : input);
  for ([[maybe_unused]] const auto iteration : state) work(recording, sealed);
  state.SetItemsProcessed(static_cast<std::int64_t>(calls) * state.iterations());
  state.counters["bytes/call"] =
      static_cast<double>(fs::file_size(sealed)) / static_cast<double>(calls);
  fs::remove(sealed);
}

void Seal(benchmark::State& state) {
  measure(state, false, [](callgraph::Recording& raw, const fs::path& output) {
    callgraph::seal(raw, output, {});
  });
}

void build_tree(callgraph::Recording& recording, const fs::path& /*unused*/) {
  benchmark::DoNotOptimize(callgraph::build_profile(recording, {.replays = true}).calls);
}
void TreeFromRaw(benchmark::State& state) { measure(state, false, build_tree); }
void TreeFromSealed(benchmark::State& state) { measure(state, true, build_tree); }

void ReplayTimeline(benchmark::State& state) {
  measure(state, true, [](callgraph::Recording& recording, const fs::path& /*unused*/) {
    callgraph::TimelineVisitor idle;
    callgraph::replay(recording, {}, idle);
  });
}

BENCHMARK(Seal)->MeasureProcessCPUTime()->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(TreeFromRaw)->MeasureProcessCPUTime()->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(TreeFromSealed)->MeasureProcessCPUTime()->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(ReplayTimeline)->Unit(benchmark::kMillisecond);

}  // namespace
