// A module's functions by address. Symbols that share an address become one function: aliases
// give it one name, and functions that the linker merged give it all of theirs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbolizer/objects/image.h"
#include "symbolizer/objects/range_index.h"
#include "symbolizer/objects/types.h"

namespace ticktree::symbolizer {

class SymbolTable {
 public:
  using Index = std::uint32_t;

  SymbolTable() = default;
  // `fragments` supply the sizes that symbols lack, and lead from a function's parts to its entry.
  SymbolTable(std::vector<Symbol> symbols, std::vector<Fragment> fragments);

  Index size() const { return static_cast<Index>(entries_.size()); }
  std::optional<Index> find(std::uint64_t address) const;
  std::uint64_t start(Index index) const { return symbols_[entries_[index].first].address; }

  // Fills in every field but `defined_at`.
  Function describe(Index index);
  // The function that the compiler cloned this one from, if it is still there; else `index`.
  Index original_of(Index index);
  // What tells a local function from others of its name when there are no lines. May be empty.
  std::string source_hint(Index index);

 private:
  struct Entry {
    Index first;  // Its symbols are `symbols_[first, first + count)`, the best first.
    Index count;
    std::uint64_t size;
  };

  const Symbol& best(Index index) const { return symbols_[entries_[index].first]; }
  bool is_local(Index index);

  std::vector<Symbol> symbols_;
  std::vector<Entry> entries_;
  RangeIndex<Index> by_address_;
  std::unordered_multimap<std::string_view, Index> originals_;  // Filled at the first clone.
};

}  // namespace ticktree::symbolizer
