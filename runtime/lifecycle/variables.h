// Reads the TICKTREE_* variables into `settings`: once, at load, before the host can change its
// environment or folder.
#pragma once

#include "runtime/base/settings.h"

namespace ticktree::runtime {

// Protected, and under the start lock. Also journals what readers need to know of them.
void read_settings();

}  // namespace ticktree::runtime
