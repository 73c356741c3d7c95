// Decodes DWARF's address tables: range lists, location lists and line programs. libdwarf reads
// everything else. Its own readers of these allocate for every row, and those before libdwarf 0.1,
// which Debian 12 ships, fail on gcc's split units.
//
// Code that the linker discarded is left out: it claims address 0, 1 or -1.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/objects/range_index.h"

namespace ticktree::symbolizer::dwarf {

// What the addresses in one unit are relative to.
struct AddressSpace {
  unsigned version = 0;
  unsigned word_size = 8;
  unsigned offset_size = 4;
  std::uint64_t base = 0;
  std::string_view addresses;  // The unit's part of .debug_addr.
  std::string_view lists;      // Of ranges or of locations: the section of the unit's version.
  std::uint64_t lists_base = 0;

  std::uint64_t indexed_address(std::uint64_t index) const;
  std::uint64_t indexed_list(std::uint64_t index) const;
  void read_list(std::uint64_t offset, std::vector<Range>& ranges) const;
  // The first expression of a location list that holds at `address`, even if for no instruction:
  // at a function's start, that one has a parameter as it was passed. Empty if there is none.
  std::string_view first_location_at(std::uint64_t offset, std::uint64_t address) const;
};

inline bool is_live(Range range) { return range.begin > 1 && range.begin < range.end; }

// The paths in a version 5 line table, whose directory 0 is `unit_folder` itself: libdwarf joins
// the two. `program` is as below. Empty for another version, an unusual form, or damage.
struct StringSections {
  std::string_view strings;
  std::string_view line_strings;
};
std::optional<std::vector<std::string>> read_file_table(std::string_view program,
                                                        std::string_view unit_folder,
                                                        const StringSections& sections);

class LineTable {
 public:
  struct Row {
    std::uint64_t address;
    std::uint32_t file;
    std::uint32_t line;
  };

  // `program` runs from the table's header to the end of the section.
  explicit LineTable(std::string_view program);
  static unsigned version_of(std::string_view program);

  // Several rows may share an address. The last describes the instruction; at a function's entry,
  // the first describes the function.
  const Row* last_row_at(std::uint64_t address) const;
  const Row* first_row_at(std::uint64_t address) const;

 private:
  struct Sequence {
    std::size_t first;
    std::size_t end;
  };
  std::vector<Row> rows_;
  RangeIndex<Sequence> sequences_;
};

}  // namespace ticktree::symbolizer::dwarf
