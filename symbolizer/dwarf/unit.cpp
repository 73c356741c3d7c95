#include "symbolizer/dwarf/unit.h"

#include <dwarf.h>

#include "symbolizer/names/paths.h"
#include "symbolizer/objects/cursor.h"

namespace ticktree::symbolizer::dwarf {
namespace {

constexpr int kMaxDepth = 256;

std::optional<std::uint64_t> address_of(const std::optional<Value>& value,
                                        const AddressSpace& space) {
  if (value && value->form == DW_FORM_addr) return value->number;
  if (value && value->form == DW_FORM_addrx) return space.indexed_address(value->number);
  return std::nullopt;
}

bool may_hold_functions(unsigned tag) {
  return tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
         tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

}  // namespace

AddressSpace address_space_of(const Die& root, const AddressSections& sections) {
  AddressSpace space{root.version(), root.session().image().word_size, root.offset_size()};
  const bool modern = space.version >= 5;
  const auto addresses_at = root.number(modern ? DW_AT_addr_base : DW_AT_GNU_addr_base);
  space.addresses = Cursor(sections.addresses, addresses_at.value_or(0)).rest();
  space.lists = modern ? sections.range_lists : sections.old_range_lists;
  space.lists_base = root.number(DW_AT_rnglists_base).value_or(0);
  space.base = address_of(root.value(DW_AT_low_pc), space).value_or(0);
  return space;
}

void read_ranges(const Die& die, const AddressSpace& space, std::vector<Range>& ranges) {
  ranges.clear();
  if (const auto high = die.value(DW_AT_high_pc)) {
    const std::uint64_t low = address_of(die.value(DW_AT_low_pc), space).value_or(0);
    const Range range{low, address_of(high, space).value_or(low + high->number)};
    if (is_live(range)) ranges.push_back(range);
  } else if (const auto list = die.value(DW_AT_ranges)) {
    space.read_list(
        list->form == DW_FORM_rnglistx ? space.indexed_list(list->number) : list->number, ranges);
  }
}

Unit::Unit(Die root, const AddressSections& sections)
    : root_(std::move(root)), space_(address_space_of(root_, sections)) {}

void Unit::attach(Die split_root) {
  split_root_ = std::move(split_root);
  if (space_.version >= 5) {
    const std::string_view lists = split_root_.session().section(".debug_rnglists.dwo");
    space_.lists = Cursor(lists, split_root_.packaged_range_lists()).rest();
    space_.lists_base = space_.offset_size == 8 ? 20 : 12;  // Just past the header.
  } else {
    space_.lists = Cursor(space_.lists, root_.number(DW_AT_GNU_ranges_base).value_or(0)).rest();
  }
}

bool Unit::is_c() const {
  const std::uint64_t language = entries().number(DW_AT_language).value_or(0);
  return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
         language == DW_LANG_C11;
}

std::string_view Unit::first_location_at(const Value& list, std::uint64_t address) {
  if (!location_space_) {
    AddressSpace& space = location_space_.emplace(space_);
    if (!split_root_) {
      space.lists = root_.session().section(space.version >= 5 ? ".debug_loclists" : ".debug_loc");
      space.lists_base = root_.number(DW_AT_loclists_base).value_or(0);
    } else {
      // Before version 5, split units have lists of another form, which are not read.
      space.lists = Cursor(split_root_.session().section(".debug_loclists.dwo"),
                           split_root_.packaged_location_lists())
                        .rest();
    }
  }
  return location_space_->first_location_at(
      list.form == DW_FORM_loclistx ? location_space_->indexed_list(list.number) : list.number,
      address);
}

std::string_view Unit::line_program() const {
  const auto offset = root_.number(DW_AT_stmt_list);
  return offset ? Cursor(root_.session().section(".debug_line"), *offset).rest() : "";
}

SourceLine Unit::position(std::uint64_t file, std::uint64_t line) {
  if (!files_) {
    Session& session = root_.session();
    files_ = read_file_table(line_program(), root_.text(DW_AT_comp_dir),
                             {session.section(".debug_str"), session.section(".debug_line_str")});
    if (!files_) files_ = root_.source_files();
    for (std::string& path : *files_) path = normalize(path);
    if (LineTable::version_of(line_program()) < 5) files_->emplace(files_->begin());
  }
  if (file >= files_->size()) return {};
  return {(*files_)[file], static_cast<std::uint32_t>(line)};
}

const LineTable& Unit::lines() {
  if (!lines_) lines_.emplace(line_program());
  return *lines_;
}

void Unit::add_scope(const Die& die, RangeIndex<Scope*>& index) {
  read_ranges(die, space_, scratch_);
  if (scratch_.empty()) return;
  Die kept = die.session().die_at(die.offset());
  if (!kept) return;
  scopes_.push_back(std::make_unique<Scope>(Scope{std::move(kept)}));
  for (const Range range : scratch_) index.add(range, scopes_.back().get());
}

void Unit::index_functions(const Die& parent, bool everywhere, int depth) {
  if (depth > kMaxDepth) return;
  for (Die die = parent.first_child(); die; die = die.next_sibling()) {
    const unsigned tag = die.tag();
    if (tag == DW_TAG_subprogram) add_scope(die, functions_);
    if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
        (everywhere && may_hold_functions(tag))) {
      index_functions(die, everywhere, depth + 1);
    }
  }
}

void Unit::index_inlined(const Die& parent, RangeIndex<Scope*>& index, int depth) {
  if (depth > kMaxDepth) return;
  for (Die die = parent.first_child(); die; die = die.next_sibling()) {
    const unsigned tag = die.tag();
    if (tag == DW_TAG_inlined_subroutine) add_scope(die, index);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
      index_inlined(die, index, depth + 1);
    }
  }
}

std::vector<const Die*> Unit::scopes_at(std::uint64_t address, bool with_inlined) {
  // Most of a unit is types, and few functions are defined inside one: look there last.
  Scope* const* found = functions_.find(address);
  while (found == nullptr && indexed_ != Indexed::kEverything) {
    indexed_ = indexed_ == Indexed::kNothing ? Indexed::kNamespaces : Indexed::kEverything;
    index_functions(entries(), indexed_ == Indexed::kEverything, 0);
    functions_.sort();
    found = functions_.find(address);
  }
  std::vector<const Die*> chain;
  while (found != nullptr && chain.size() < kMaxDepth) {
    Scope& scope = **found;
    chain.push_back(&scope.die);
    if (!with_inlined) break;
    if (!std::exchange(scope.is_read, true)) {
      index_inlined(scope.die, scope.inner, 0);
      scope.inner.sort();
    }
    found = scope.inner.find(address);
  }
  return chain;
}

std::vector<Die> Unit::parents_of(std::uint64_t offset) {
  std::vector<Die> parents;
  while (parents.size() < kMaxDepth) {
    const Die& parent = parents.empty() ? entries() : parents.back();
    const auto [it, is_new] = children_.try_emplace(parent.offset());
    std::vector<std::uint64_t>& children = it->second;
    if (is_new) {
      for (Die die = parent.first_child(); die; die = die.next_sibling()) {
        children.push_back(die.offset());
      }
    }
    const auto after = std::upper_bound(children.begin(), children.end(), offset);
    if (after == children.begin() || after[-1] == offset) break;
    Die next = parent.session().die_at(after[-1]);
    if (!next) break;
    parents.push_back(std::move(next));
  }
  return parents;
}

}  // namespace ticktree::symbolizer::dwarf
