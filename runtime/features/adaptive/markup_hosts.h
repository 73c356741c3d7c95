// A region, value or marker belongs to the function around it, so that function needs its frame.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// For markup at a new site, once the thread has settled. Exempts the nearest instrumented function
// from muting, and if it is muted already, gives its current call a frame. Protected.
void keep_timing_host(Thread& thread, const Call& call, bool is_region);

}  // namespace ticktree::runtime
