// Reads a function's parameters and result. Registers are those of x86-64.
#pragma once

#include "symbolizer/dwarf/type_table.h"
#include "symbolizer/dwarf/unit.h"

namespace ticktree::symbolizer::dwarf {

// `function` is the entry in `unit` of the code that starts at `address`. Nothing if it has no more
// than its name and lines, as with -g1.
std::optional<Prototype> read_prototype(const Die& function, std::uint64_t address, Unit& unit,
                                        TypeTable& types);

}  // namespace ticktree::symbolizer::dwarf
