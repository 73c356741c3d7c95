// The TICKTREE_* variables, read once at load, before the host can change its environment or
// folder.
#pragma once

#include "runtime/os/os.h"
#include "trace/format/chunk.h"

namespace ticktree::runtime {

struct Settings {
  char output[os::kMaxPath];      // Absolute.
  bool output_is_chosen;          // Otherwise only its folder and stem count.
  char raw_folder[os::kMaxPath];  // Where `ticktree run` collects files; empty without it.
  format::Mode mode;
  uint64_t max_size;
  bool wants_os_clock;
  bool wants_counter;
  bool starts_paused;
  bool has_rules;
  bool mutes;
  bool patches;
  bool follows_waits;
  uint32_t rejected;  // Variables that were ignored.
};

extern TICKTREE_HIDDEN Settings settings;

// Protected, and under the start lock. Also journals what readers need to know of them.
void read_settings();

// For code that may run before that. What is not understood counts as unset.
bool peek_flag(const char* name, bool otherwise);

}  // namespace ticktree::runtime
