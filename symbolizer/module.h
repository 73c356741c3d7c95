// Turns addresses in one executable or library into names, files and lines.
//
// Addresses are the file's own: the load bias is already subtracted (for PE, they are relative to
// the image base). A wrong name is worse than none, so a file that is not the one that ran
// resolves nothing, and `problem()` says why. Damaged files never throw. One Module serves one
// thread at a time; different Modules may be used in parallel.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/objects/prototype.h"
#include "symbolizer/objects/types.h"

namespace ticktree::symbolizer {

class Module {
 public:
  Module(const ModuleIdentity& identity, const SearchPaths& search);
  Module(Module&&) noexcept;
  Module& operator=(Module&&) noexcept;
  ~Module();

  Problem problem() const;          // Debug data is read on demand, so lookups may reveal one.
  std::string explanation() const;  // The problem's cause and fix, in one line.

  std::optional<Function> function_at(std::uint64_t address);
  // Innermost first; the last one is the function that holds the code. Empty if unknown.
  std::vector<InlineFrame> frames_at(std::uint64_t address);
  // Every function, from the symbol table alone: `defined_at` is left empty.
  std::vector<Function> functions();
  // Of the function that starts there. Only x86-64's DWARF gives one.
  std::optional<Prototype> prototype_at(std::uint64_t function_start);
  // The file's bytes from this address to the end of their section.
  std::string_view bytes_at(std::uint64_t address) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The identity of the file at `path` as it is now, if it is an executable or library.
std::optional<ModuleIdentity> identify(const std::string& path);

}  // namespace ticktree::symbolizer
