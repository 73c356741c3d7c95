// Copies the trace while it is being written.
#pragma once

namespace ticktree::runtime {

// To a new file at `path`, or beside the output if that is null. Anywhere.
bool take_snapshot(const char* path);

}  // namespace ticktree::runtime
