// Source positions by address, from DWARF or from a PDB. Damaged data yields empty answers.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbolizer/objects/image.h"
#include "symbolizer/objects/prototype.h"
#include "symbolizer/objects/types.h"

namespace ticktree::symbolizer {

struct Definition {
  SourceLine at;
  bool is_external = false;  // Known to have external linkage.
};

class DebugInfo {
 public:
  virtual ~DebugInfo() = default;

  virtual Definition definition_at(std::uint64_t function_start) = 0;
  // Innermost first. The last frame's name is left to the symbol table.
  virtual std::vector<InlineFrame> frames_at(std::uint64_t address) = 0;
  virtual std::optional<Prototype> prototype_at(std::uint64_t /*function_start*/) { return {}; }
  // Why some of the answers so far may have been empty, with the fix. Empty if there is no cause.
  virtual std::string failure() const { return {}; }
};

// Reads nothing until it is asked, and then only the units that it is asked about.
// `shared` is dwz's file, or null.
std::unique_ptr<DebugInfo> open_dwarf(std::shared_ptr<const Image> image,
                                      std::shared_ptr<const Image> shared,
                                      const SearchPaths& search);

struct Pdb {
  std::unique_ptr<DebugInfo> lines;  // Null on failure.
  std::deque<std::string> names;     // The text of the symbols.
  std::vector<Symbol> symbols;
  std::string failure;  // The cause and the fix.
};

// Finds the PDB that `image` was linked with.
Pdb open_pdb(const Image& image, const SearchPaths& search);

}  // namespace ticktree::symbolizer
