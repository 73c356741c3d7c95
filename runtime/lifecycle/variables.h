// Reads the TICKTREE_* variables: at load, before the host can change its environment or folder,
// and again from each request of `attach`.
#pragma once

#include "runtime/base/settings.h"
#include "runtime/base/state.h"

namespace ticktree::runtime {

// Fills in `settings`, and passes on to the journal what readers need. Bad values are ignored, and
// said so. Returns kOff or kStandby, with the rest unread, if nothing is to be recorded. Protected.
Silence read_settings();

}  // namespace ticktree::runtime
