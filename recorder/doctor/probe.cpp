#include "recorder/doctor/probe.h"

namespace ticktree::recorder {
namespace {

volatile std::uint64_t sink;

[[gnu::noinline]] void leaf(std::uint64_t value) { sink = value; }

}  // namespace

int run_probe() {
  for (std::uint64_t call = 1; call < kProbeCalls; ++call) leaf(call);
  return 0;
}

}  // namespace ticktree::recorder
