// The target that `doctor` records: the one instrumented part of this command.
#pragma once

#include <cstdint>

namespace ticktree::recorder {

constexpr std::uint64_t kProbeCalls = 100000;  // Enough to fill the ring several times.

int run_probe();

}  // namespace ticktree::recorder
