// Measures what the hooks cost in this process, by running them, and keeps that in its header.
// Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// Starts over, for hooks of this shape. The gate must be open.
void calibrate(HookShape shape);

// Called for each full ring. The cost changes with whatever else the machine is doing, so it is
// sampled all through the run, as often as calls are made.
void refine_calibration();

// Stands in for slow_path.h while a thread is calibrating.
void learn_probe(Thread& thread, const Call& call);

}  // namespace ticktree::runtime
