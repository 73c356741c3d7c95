// Demangles Rust's symbols, in both the legacy and the v0 scheme. It needs libiberty.
#pragma once

#include <optional>
#include <string_view>

#include "symbolizer/names/declaration.h"

namespace ticktree::symbolizer {

// Nothing if the symbol is not Rust's. The name of "<Ledger<u64> as Record>::record" is
// "Ledger<u64>::record", as in C++, and its signature is the whole.
std::optional<Name> demangle_rust(std::string_view symbol);

}  // namespace ticktree::symbolizer
