// libunwind, for the frames that the core's simple rules cannot describe: signal frames, DWARF
// expressions, and code that has frame pointers but no unwind table.
#pragma once

namespace ticktree::heap {

// Hands it to the core, if it is installed. At load. The program's own use of it is unchanged.
void load_libunwind();

}  // namespace ticktree::heap
