// What `ticktree run` has worked out for the runtime, which resolves no names. A plan only saves
// work: readers apply the rules again. All fields are those of fields.h:
//
//   1 if collection starts off, else 0
//   how many of the slowest calls to keep
//   patterns:  count, then {effect, pattern}                  for regions; the last match counts
//   modules:   count, then {build-id, path, ranges as a text, captures as a text}
//   ranges:    {start, size, effect}...                       functions that something names
//   arguments: the rest; see captures.h
//
// Everything in a module without a plan is recorded.
#pragma once

#include <stdint.h>

namespace ticktree::format {

enum Effect : uint32_t {
  kCollects = 1,
  kSkips = 2,
  kKeepsSlowest = 4,
  kHides = 8,
  kHasArguments = 16,
};

}  // namespace ticktree::format
