// Decides where a compiled function really takes its parameters and leaves its result.
//
// An optimiser may drop, split or move those of a function whose callers it all sees. gcc then
// renames the function, as in "parse.isra.0", and clang does not. Debug data says where such a
// parameter is passed, unless its one location is a home that the prologue has yet to fill. So the
// ABI is used where it must hold, debug data where it speaks, and the rest is unknown.
#pragma once

#include "recorder/arguments/hook_sites.h"
#include "symbolizer/objects/prototype.h"
#include "symbolizer/objects/types.h"

namespace ticktree::recorder {

bool is_clone(const symbolizer::Function& function);

// By the registers at the function's first instruction.
std::vector<Place> passed_places(const symbolizer::Function& function,
                                 const symbolizer::Prototype& prototype, const EntrySite& site);

// By the registers at its return.
Place returned_place(const symbolizer::Function& function, const symbolizer::Prototype& prototype,
                     const ExitSite& site);

}  // namespace ticktree::recorder
