// One compilation unit. Its files, lines, functions and inlined calls are each read when first
// asked for. Addresses are DWARF's own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbolizer/dwarf/api.h"
#include "symbolizer/dwarf/tables.h"
#include "symbolizer/objects/types.h"

namespace ticktree::symbolizer::dwarf {

// The range-list and address sections of the main file.
struct AddressSections {
  std::string_view addresses, range_lists, old_range_lists;
};

AddressSpace address_space_of(const Die& root, const AddressSections& sections);
void read_ranges(const Die& die, const AddressSpace& space, std::vector<Range>& ranges);

class Unit {
 public:
  Unit(Die root, const AddressSections& sections);

  const Die& root() const { return root_; }
  // Takes the entries from a split unit, of which this is the skeleton.
  void attach(Die split_root);
  const Die& entries() const { return split_root_ ? split_root_ : root_; }
  bool is_c() const;
  // See AddressSpace::first_location_at. `list` is an entry's DW_AT_location.
  std::string_view first_location_at(const Value& list, std::uint64_t address);

  SourceLine position(std::uint64_t file, std::uint64_t line);
  const LineTable& lines();

  // The function that holds the address, then each call inlined there, outermost first.
  std::vector<const Die*> scopes_at(std::uint64_t address, bool with_inlined);
  // The namespaces, types and functions around an entry of this unit, outermost first.
  std::vector<Die> parents_of(std::uint64_t offset);

 private:
  struct Scope {
    Die die;
    bool is_read = false;
    RangeIndex<Scope*> inner;
  };

  std::string_view line_program() const;
  void add_scope(const Die& die, RangeIndex<Scope*>& index);
  void index_functions(const Die& parent, bool everywhere, int depth);
  void index_inlined(const Die& parent, RangeIndex<Scope*>& index, int depth);

  Die root_;
  Die split_root_;
  AddressSpace space_;
  std::optional<AddressSpace> location_space_;
  std::optional<std::vector<std::string>> files_;
  std::optional<LineTable> lines_;
  enum class Indexed { kNothing, kNamespaces, kEverything } indexed_ = Indexed::kNothing;
  RangeIndex<Scope*> functions_;
  std::vector<std::unique_ptr<Scope>> scopes_;
  std::unordered_map<std::uint64_t, std::vector<std::uint64_t>> children_;
  std::vector<Range> scratch_;
};

}  // namespace ticktree::symbolizer::dwarf
