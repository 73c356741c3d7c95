// What became of each block, summed by where it came from.
//
// A block that lies inside another heap's takes its bytes over from that one, so every sum counts
// a byte once. Of several processes, each is taken at its own peak.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "callgraph/model/durations.h"
#include "callgraph/model/function.h"

namespace ticktree::callgraph {

struct Amount {
  std::uint64_t blocks = 0;
  std::uint64_t bytes = 0;

  Amount& operator+=(const Amount& other);
};

struct HeapCosts {
  Amount allocated;
  std::uint64_t overhead_bytes = 0;  // As custom allocators state it.
  std::uint64_t temporaries = 0;     // Freed by their thread's very next operation.
  std::uint64_t at_peak_bytes = 0;   // Live when the process as a whole had the most.
  Amount unfreed;                    // At the end of the recording, or of the query's window.
  Amount lost;                       // The part of `unfreed` that nothing live points to.
  Amount lost_indirectly;            // The part of `lost` that other lost blocks point to.

  HeapCosts& operator+=(const HeapCosts& other);
};

using PathId = std::uint32_t;

// A call path, innermost frame first: recorded calls, unwound frames and inlined ones alike.
// Path 0 is empty.
struct HeapPath {
  PathId caller = 0;
  FunctionId function = 0;  // In HeapProfile::functions.
  std::uint32_t file = 0;   // Where in that function; an index into HeapProfile::files.
  std::uint32_t line = 0;
};

// What is known of the blocks that were not freed, and not found lost.
enum class Remainder {
  kReachable,
  kUnscanned,  // No scan was asked for, or they are a custom allocator's.
  kCutShort,   // Their process crashed, was killed, called exec or _exit, or is still running.
};

// The blocks that have all of this in common.
struct Origin {
  PathId path = 0;
  FunctionId owner = 0;  // The nearest recorded function or region, or else the user's frame.
  std::uint32_t tag = 0;
  std::uint32_t heap = 0;
  unsigned size_class = 0;  // At most 2 to this power bytes.
  Remainder remainder = Remainder::kUnscanned;
  bool is_system = false;  // No frame is the user's, or the C or C++ runtime keeps it for itself.
  HeapCosts costs;
};

// A tag or a heap. Tag 0 is the root, and heap 0 is malloc's.
struct HeapGroup {
  std::string name;              // A tag's own part.
  std::uint32_t parent = 0;      // Lower than a tag's own index.
  HeapCosts costs;               // A tag's include its children's.
  std::uint64_t peak_bytes = 0;  // The most that it ever held, whenever that was.
  std::uint64_t alignment = 0;   // The largest that a heap was asked for.
};

struct BadFree {
  bool is_double = false;
  PathId freed = 0;
  PathId allocated = 0;  // This field and the later ones are set only for a double free.
  PathId first_freed = 0;
  std::uint64_t size = 0;
  std::uint64_t count = 0;
};

// A step function, thinned to a few thousand points that keep its peaks.
struct HeapPoint {
  Nanoseconds at = 0;
  std::uint64_t bytes = 0;
};

struct HeapProcess {
  std::uint32_t process = 0;
  bool has_exited = false;
  bool spoils_verdict = false;  // It should have exited, and was cut short with blocks in use.
  bool is_scanned = false;
  HeapPoint peak;
  std::vector<HeapPoint> live;
  std::vector<HeapPoint> resident;
};

struct HeapProfile {
  FunctionTable functions;  // Not the profile's: most of these were never recorded as calls.
  std::vector<std::string> files = {""};
  std::vector<HeapPath> paths = {{}};
  std::vector<Origin> origins;
  std::vector<HeapGroup> tags = {{}};
  std::vector<HeapGroup> heaps = {{"malloc"}};
  std::vector<BadFree> bad_frees;
  std::vector<HeapProcess> processes;
  HeapCosts total;

  bool is_scanned() const;                        // Whether `lost` was measured in any process.
  std::string tag_name(std::uint32_t tag) const;  // "Level:Textures"

  // These add what is not there yet.
  PathId path(PathId caller, FunctionId function, const std::string& file, std::uint32_t line);
  std::uint32_t tag(std::uint32_t parent, const std::string& name);  // Colons make levels.
  std::uint32_t heap(const std::string& name);

 private:
  std::map<std::string, std::uint32_t> file_index_ = {{"", 0}};
  std::map<std::tuple<PathId, FunctionId, std::uint32_t, std::uint32_t>, PathId> path_index_;
  std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> tag_index_;
  std::map<std::string, std::uint32_t> heap_index_;
};

}  // namespace ticktree::callgraph
