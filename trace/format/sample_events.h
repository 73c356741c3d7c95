// The events that --sample-event takes, under perf's names.
#pragma once

#include <stdint.h>

namespace ticktree::format {

struct SampleEvent {
  const char* name;
  const char* field;  // In JSON and CSV.
  bool is_hardware;   // With `config`, as <linux/perf_event.h> numbers them.
  uint32_t config;
  // One event in so many is sampled. Primes, so that a loop does not fall into step with them.
  uint32_t period;
};

inline constexpr SampleEvent kSampleEvents[] = {
    {"page-faults", "page_faults", false, 2, 31},
    {"minor-faults", "minor_faults", false, 5, 31},
    {"major-faults", "major_faults", false, 6, 1},
    {"cycles", "cycles", true, 0, 3000017},
    {"instructions", "instructions", true, 1, 3000017},
    {"cache-references", "cache_references", true, 2, 100003},
    {"cache-misses", "cache_misses", true, 3, 10007},
    {"branches", "branches", true, 4, 1000003},
    {"branch-misses", "branch_misses", true, 5, 20011},
};

}  // namespace ticktree::format
