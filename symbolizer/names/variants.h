// A compiler can make several functions of one in the source, of which the outer call the inner:
//
//   thunk -> deleting destructor (D0) -> complete (C1, D1) -> base (C2, D2) -> split-off part
//
// Such a chain is one call. A call from an inner variant to an outer or equal one is recursion.
#pragma once

#include <cstdint>
#include <string_view>

namespace ticktree::symbolizer {

// Higher for an outer variant. It means something only between variants of one function.
using VariantRank = std::uint8_t;
constexpr VariantRank kPartRank = 0;
constexpr VariantRank kOrdinaryRank = 1;  // Also that of a base constructor or destructor.
constexpr VariantRank kThunkRank = 255;

VariantRank variant_rank(std::string_view symbol);

// "non-virtual thunk to A::f" gives "A::f". Any other name is returned as it is.
std::string_view target_of_thunk(std::string_view name);

}  // namespace ticktree::symbolizer
