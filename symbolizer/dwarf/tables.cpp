#include "symbolizer/dwarf/tables.h"

#include <dwarf.h>

#include "symbolizer/names/paths.h"
#include "symbolizer/objects/cursor.h"

namespace ticktree::symbolizer::dwarf {
namespace {

struct LineHeader {
  unsigned version = 0;
  std::uint64_t instruction_size = 1;
  int line_base = 0;
  unsigned line_range = 0;  // Zero if the header is damaged.
  unsigned opcode_base = 0;
  std::string_view operand_counts;
  unsigned offset_size = 4;
  std::string_view tables;  // Of directories and files.
  std::string_view program;
};

LineHeader read_line_header(std::string_view bytes) {
  LineHeader header;
  Cursor outer(bytes);
  std::uint64_t length = outer.u32();
  const unsigned offset_size = length == 0xffff'ffff ? 8 : 4;
  if (offset_size == 8) length = outer.u64();
  Cursor unit(outer.take(length));
  header.version = unit.u16();
  if (header.version >= 5) unit.skip(2);
  Cursor in(unit.take(unit.number(offset_size)));
  header.program = unit.rest();
  header.instruction_size = in.u8();
  header.line_base = static_cast<std::int8_t>(in.skip(header.version >= 4 ? 2 : 1).u8());
  header.line_range = in.u8();
  header.opcode_base = in.u8();
  header.operand_counts = in.take(header.opcode_base - 1);
  header.offset_size = offset_size;
  header.tables = in.rest();
  if (!in.ok() || header.version < 2 || header.version > 5) header.line_range = 0;
  return header;
}

struct PathEntry {
  std::string_view path;
  std::uint64_t directory = 0;
};

// Reads one field into `text` or `number`. Every form that it knows takes a byte or more.
bool read_field(Cursor& in, std::uint64_t form, unsigned offset_size,
                const StringSections& sections, std::string_view& text, std::uint64_t& number) {
  switch (form) {
    case DW_FORM_string:
      text = string_at(in.rest(), 0);
      in.skip(text.size() + 1);
      break;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
      text = string_at(form == DW_FORM_strp ? sections.strings : sections.line_strings,
                       in.number(offset_size));
      break;
    case DW_FORM_udata:
      number = in.uleb();
      break;
    case DW_FORM_data1:
      number = in.u8();
      break;
    case DW_FORM_data2:
      number = in.u16();
      break;
    case DW_FORM_data16:
      in.skip(16);
      break;
    default:
      return false;
  }
  return in.ok();
}

bool read_entries(Cursor& in, unsigned offset_size, const StringSections& sections,
                  std::vector<PathEntry>& entries) {
  const unsigned fields = in.u8();
  const Cursor layout = in;
  for (unsigned i = 0; i < 2 * fields; ++i) in.uleb();
  for (std::uint64_t left = in.uleb(); left > 0 && fields > 0; --left) {
    PathEntry& entry = entries.emplace_back();
    Cursor field = layout;
    for (unsigned i = 0; i < fields; ++i) {
      const std::uint64_t content = field.uleb();
      std::string_view text;
      std::uint64_t number = 0;
      if (!read_field(in, field.uleb(), offset_size, sections, text, number)) return false;
      if (content == DW_LNCT_path) entry.path = text;
      if (content == DW_LNCT_directory_index) entry.directory = number;
    }
  }
  return in.ok();
}

}  // namespace

std::optional<std::vector<std::string>> read_file_table(std::string_view program,
                                                        std::string_view unit_folder,
                                                        const StringSections& sections) {
  const LineHeader header = read_line_header(program);
  Cursor in(header.tables);
  std::vector<PathEntry> folders;
  std::vector<PathEntry> files;
  if (header.version != 5 || !read_entries(in, header.offset_size, sections, folders) ||
      !read_entries(in, header.offset_size, sections, files)) {
    return std::nullopt;
  }
  std::vector<std::string> paths;
  for (const PathEntry& file : files) {
    if (file.directory >= folders.size()) return std::nullopt;
    const std::string_view base = unit_folder.empty() ? folders[0].path : unit_folder;
    const std::string_view folder = folders[file.directory].path;
    // Some assemblers put an ordinary directory first.
    const bool is_base = file.directory == 0 && folder == base;
    paths.push_back(resolve(is_base ? std::string(base) : resolve(base, folder), file.path));
  }
  return paths;
}

std::uint64_t AddressSpace::indexed_address(std::uint64_t index) const {
  return Cursor(addresses, index * word_size).number(word_size);
}

std::uint64_t AddressSpace::indexed_list(std::uint64_t index) const {
  return lists_base + Cursor(lists, lists_base).skip(index * offset_size).number(offset_size);
}

void AddressSpace::read_list(std::uint64_t offset, std::vector<Range>& ranges) const {
  const std::uint64_t all_ones = ~std::uint64_t{0} >> (64 - 8 * word_size);
  std::uint64_t current = base;
  bool discarded = false;
  const auto rebase = [&](std::uint64_t address) {
    current = address;
    discarded = version >= 5 ? address == 0 || address >= all_ones - 1 : address >= all_ones - 1;
  };
  for (Cursor in(lists, offset); !in.at_end();) {
    Range range;
    const unsigned kind = version >= 5 ? in.u8() : unsigned{DW_RLE_offset_pair};
    switch (kind) {
      case DW_RLE_offset_pair:
        range.begin = version >= 5 ? in.uleb() : in.number(word_size);
        range.end = version >= 5 ? in.uleb() : in.number(word_size);
        if (version < 5 && range.begin == 0 && range.end == 0) return;
        if (version < 5 && range.begin == all_ones) {
          rebase(range.end);
          continue;
        }
        if (discarded) continue;
        range = {current + range.begin, current + range.end};
        break;
      case DW_RLE_base_addressx:
        rebase(indexed_address(in.uleb()));
        continue;
      case DW_RLE_base_address:
        rebase(in.number(word_size));
        continue;
      case DW_RLE_startx_endx:
        range.begin = indexed_address(in.uleb());
        range.end = indexed_address(in.uleb());
        break;
      case DW_RLE_startx_length:
        range.begin = indexed_address(in.uleb());
        range.end = range.begin + in.uleb();
        break;
      case DW_RLE_start_end:
        range.begin = in.number(word_size);
        range.end = in.number(word_size);
        break;
      case DW_RLE_start_length:
        range.begin = in.number(word_size);
        range.end = range.begin + in.uleb();
        break;
      default:
        return;
    }
    if (in.ok() && is_live(range)) ranges.push_back(range);
  }
}

std::string_view AddressSpace::first_location_at(std::uint64_t offset,
                                                 std::uint64_t address) const {
  const std::uint64_t all_ones = ~std::uint64_t{0} >> (64 - 8 * word_size);
  std::uint64_t current = base;
  for (Cursor in(lists, offset); !in.at_end();) {
    Range range;
    switch (version >= 5 ? in.u8() : unsigned{DW_LLE_offset_pair}) {
      case DW_LLE_offset_pair:
        range.begin = version >= 5 ? in.uleb() : in.number(word_size);
        range.end = version >= 5 ? in.uleb() : in.number(word_size);
        if (version < 5 && range.begin == 0 && range.end == 0) return {};
        if (version < 5 && range.begin == all_ones) {
          current = range.end;
          continue;
        }
        range = {current + range.begin, current + range.end};
        break;
      case DW_LLE_base_addressx:
        current = indexed_address(in.uleb());
        continue;
      case DW_LLE_base_address:
        current = in.number(word_size);
        continue;
      case DW_LLE_startx_endx:
        range.begin = indexed_address(in.uleb());
        range.end = indexed_address(in.uleb());
        break;
      case DW_LLE_startx_length:
        range.begin = indexed_address(in.uleb());
        range.end = range.begin + in.uleb();
        break;
      case DW_LLE_start_end:
        range.begin = in.number(word_size);
        range.end = in.number(word_size);
        break;
      case DW_LLE_start_length:
        range.begin = in.number(word_size);
        range.end = range.begin + in.uleb();
        break;
      default:
        return {};
    }
    const std::string_view expression = in.take(version >= 5 ? in.uleb() : in.u16());
    if (range.begin == address || (range.begin < address && address < range.end)) return expression;
  }
  return {};
}

unsigned LineTable::version_of(std::string_view program) {
  return read_line_header(program).version;
}

LineTable::LineTable(std::string_view program) {
  const LineHeader header = read_line_header(program);
  if (header.line_range == 0) return;
  constexpr Row kInitial{0, 1, 1};
  Row row = kInitial;
  std::size_t first = 0;
  const auto advance = [&](std::uint64_t steps) { row.address += steps * header.instruction_size; };
  const auto emit = [&] {
    if (rows_.size() == first || rows_.back().address <= row.address) rows_.push_back(row);
  };
  const auto end_sequence = [&] {
    if (rows_.size() > first && is_live({rows_[first].address, row.address})) {
      sequences_.add({rows_[first].address, row.address}, {first, rows_.size()});
      first = rows_.size();
    }
    rows_.resize(first);
    row = kInitial;
  };
  for (Cursor in(header.program); !in.at_end();) {
    const unsigned opcode = in.u8();
    if (opcode >= header.opcode_base) {
      const unsigned special = opcode - header.opcode_base;
      advance(special / header.line_range);
      row.line += static_cast<std::uint32_t>(header.line_base) + special % header.line_range;
      emit();
      continue;
    }
    switch (opcode) {
      case 0: {
        Cursor extended(in.take(in.uleb()));
        const unsigned kind = extended.u8();
        if (kind == DW_LNE_end_sequence) end_sequence();
        if (kind == DW_LNE_set_address) {
          row.address = extended.number(extended.rest().size() == 4 ? 4 : 8);
        }
        break;
      }
      case DW_LNS_copy:
        emit();
        break;
      case DW_LNS_advance_pc:
        advance(in.uleb());
        break;
      case DW_LNS_advance_line:
        row.line += static_cast<std::uint32_t>(in.sleb());
        break;
      case DW_LNS_set_file:
        row.file = static_cast<std::uint32_t>(in.uleb());
        break;
      case DW_LNS_const_add_pc:
        advance((255 - header.opcode_base) / header.line_range);
        break;
      case DW_LNS_fixed_advance_pc:
        row.address += in.u16();
        break;
      default:
        for (unsigned n = Cursor(header.operand_counts, opcode - 1).u8(); n > 0; --n) in.uleb();
    }
  }
  sequences_.sort();
}

const LineTable::Row* LineTable::last_row_at(std::uint64_t address) const {
  const Sequence* sequence = sequences_.find(address);
  if (sequence == nullptr) return nullptr;
  return std::partition_point(rows_.data() + sequence->first, rows_.data() + sequence->end,
                              [&](const Row& row) { return row.address <= address; }) -
         1;
}

const LineTable::Row* LineTable::first_row_at(std::uint64_t address) const {
  const Row* row = last_row_at(address);
  if (row == nullptr) return nullptr;
  const Row* first = rows_.data() + sequences_.find(address)->first;
  while (row != first && row[-1].address == address) --row;
  return row;
}

}  // namespace ticktree::symbolizer::dwarf
