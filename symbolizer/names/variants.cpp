#include "symbolizer/names/variants.h"

#include <string>

#include "symbolizer/names/names.h"

namespace ticktree::symbolizer {
namespace {

// The digit of "C1", "D0" and their like, or 0. The same letters may stand inside an identifier,
// but there another digit would change the name.
char structor_digit(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return 0;
  for (std::size_t at = symbol.size() - 1; at > 3; --at) {
    const char digit = symbol[at - 1];
    if (std::string_view("EIB").find(symbol[at]) == std::string_view::npos || digit < '0' ||
        digit > '3' || (symbol[at - 2] != 'C' && symbol[at - 2] != 'D'))
      continue;
    std::string other(symbol);
    other[at - 1] = digit == '1' ? '2' : '1';
    if (demangle(other).signature == demangle(symbol).signature) return digit;
  }
  return 0;
}

}  // namespace

VariantRank variant_rank(std::string_view symbol) {
  const std::string_view whole = without_clone_suffix(symbol);
  const char digit = structor_digit(whole);
  const int level = digit == '0' || digit == '3' ? 2 : digit == '1' ? 1 : 0;
  const bool is_part = symbol.find(".part.", whole.size()) != std::string_view::npos;
  return static_cast<VariantRank>(2 * level + (is_part ? kPartRank : kOrdinaryRank));
}

std::string_view target_of_thunk(std::string_view name) {
  for (const std::string_view kind :
       {"non-virtual thunk to ", "virtual thunk to ", "covariant return thunk to "}) {
    if (name.starts_with(kind)) return name.substr(kind.size());
  }
  return name;
}

}  // namespace ticktree::symbolizer
