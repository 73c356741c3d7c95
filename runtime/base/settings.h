// What the user chose through the TICKTREE_* variables. Only `attach` changes it after load.
#pragma once

#include "runtime/os/os.h"
#include "trace/format/chunk.h"
#include "trace/format/sample_events.h"

namespace ticktree::runtime {

enum class Sampler { kAuto, kPerf, kTimer, kOff };

struct Settings {
  char output[os::kMaxPath];      // Absolute.
  bool output_is_chosen;          // Otherwise only its folder and stem count.
  char raw_folder[os::kMaxPath];  // Where `ticktree run` collects files; empty without it.
  char debug_log[os::kMaxPath];   // Absolute; empty if none is wanted.
  format::Mode mode;
  uint64_t max_size;
  bool wants_os_clock;
  bool wants_counter;
  bool starts_paused;
  bool has_rules;
  bool mutes;
  bool may_patch;
  bool patches;  // The hooks of muted functions.
  bool skips_children;
  bool is_attached;
  bool follows_waits;
  Sampler sampler;
  const format::SampleEvent* sample_event;  // Null if none is wanted.
  uint32_t rejected;                        // Variables that were ignored.
};

extern TICKTREE_HIDDEN Settings settings;

// From now on variables come from these NAME=VALUE entries, each ending in a zero, and not from the
// environment. They have to stay readable.
void use_variables(format::Text entries);
const char* value_among(format::Text entries, const char* variable);  // Null if it has none.

// A variable's value, or null if it is unset or empty.
const char* setting(const char* name);

// The spellings of a flag's two values: off at the even positions, on at the odd ones.
inline constexpr const char* kFlagWords[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};

// For code that may run before the settings are read. What is not understood counts as unset.
bool peek_flag(const char* name, bool otherwise);

}  // namespace ticktree::runtime
