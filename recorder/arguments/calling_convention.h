// Where the System V ABI of x86-64 puts parameters and results. A place that depends on a type
// which debug data does not describe well enough is unknown.
#pragma once

#include "recorder/arguments/locations.h"
#include "symbolizer/objects/prototype.h"

namespace ticktree::recorder {

// By the registers at the function's first instruction.
std::vector<Place> places_by_convention(const symbolizer::Prototype& prototype);

// By the registers at its return.
Place place_of_result(const symbolizer::Type& type);

}  // namespace ticktree::recorder
