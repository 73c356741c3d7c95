#include "callgraph/replay/variants.h"

#include <algorithm>
#include <map>
#include <vector>

#include "symbolizer/names/variants.h"

namespace ticktree::callgraph {

void unite_variants(trace::SymbolTable& symbols) {
  using Symbol = trace::SymbolTable::Function;
  std::map<std::pair<std::uint32_t, std::string_view>, std::vector<Symbol*>> outer;
  for (Symbol& function : symbols.functions) {
    if (const std::string_view target = symbolizer::target_of_thunk(function.name);
        target.size() != function.name.size()) {
      function.name = std::string(target);
      function.signature = std::string(symbolizer::target_of_thunk(function.signature));
      function.variant = symbolizer::kThunkRank;
    }
    if (function.variant > symbolizer::kOrdinaryRank)
      outer[{function.module, function.signature}].push_back(&function);
  }
  // The place is part of a local function's identity, and an outer variant's may be anywhere in its
  // class, or unknown.
  std::map<Symbol*, const Symbol*> innermost;
  for (const Symbol& inner : symbols.functions) {
    const auto found = outer.find({inner.module, inner.signature});
    if (found == outer.end()) continue;
    for (Symbol* function : found->second) {
      if (inner.is_local && function->line && function->file != inner.file) continue;
      const Symbol*& best = innermost.try_emplace(function, function).first->second;
      if (inner.variant < best->variant) best = &inner;
    }
  }
  for (const auto& [function, inner] : innermost) {
    if (function == inner) continue;
    const std::uint8_t own_rank = function->variant;
    *function = *inner;
    function->variant = own_rank;
  }
}

}  // namespace ticktree::callgraph
