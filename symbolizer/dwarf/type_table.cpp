#include "symbolizer/dwarf/type_table.h"

#include <dwarf.h>

#include <algorithm>

#include "symbolizer/objects/cursor.h"

namespace ticktree::symbolizer::dwarf {
namespace {

using Kind = Type::Kind;
using Passing = Type::Passing;

constexpr int kDeepestType = 64;

const Type& void_type() {
  static const Type type = {Kind::kVoid};
  return type;
}

const Type& unreadable_type() {
  static const Type type;
  return type;
}

bool is_record(unsigned tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

Die without_aliases(Die die, bool& is_void) {
  for (int i = 0; die && i < kDeepestType; ++i) {
    const unsigned tag = die.tag();
    if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
        tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type)
      return die;
    is_void = !die.has(DW_AT_type);
    die = die.follow(DW_AT_type);
  }
  return {};
}

Kind kind_of_base_type(const Die& die, const Type& type) {
  if (type.size != 1 && type.size != 2 && type.size != 4 && type.size != 8) return Kind::kOther;
  if (type.name == "char") return Kind::kCharacter;
  switch (die.number(DW_AT_encoding).value_or(0)) {
    case DW_ATE_boolean:
      return Kind::kBoolean;
    case DW_ATE_float:
      return type.size >= 4 ? Kind::kFloat : Kind::kOther;
    case DW_ATE_signed:
    case DW_ATE_signed_char:
      return Kind::kSigned;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
      return Kind::kUnsigned;
    default:
      return Kind::kOther;
  }
}

std::optional<std::uint64_t> offset_bits_of(const Die& member, std::uint64_t type_size) {
  if (const auto bits = member.number(DW_AT_data_bit_offset)) return bits;
  std::uint64_t bytes = 0;
  if (const auto expression = member.block(DW_AT_data_member_location)) {
    Cursor in(*expression);
    if (in.u8() != DW_OP_plus_uconst) return std::nullopt;  // A virtual base.
    bytes = in.uleb();
  } else {
    bytes = member.number(DW_AT_data_member_location).value_or(0);
  }
  // The old form of a bit field counts from the top of its storage.
  const auto from_top = member.number(DW_AT_bit_offset);
  if (!from_top) return 8 * bytes;
  return 8 * (bytes + member.number(DW_AT_byte_size).value_or(type_size)) - *from_top -
         member.number(DW_AT_bit_size).value_or(0);
}

// gcc does not say how a class is passed, so this follows the Itanium ABI's rule.
class SpecialMembers {
 public:
  explicit SpecialMembers(const Die& record) : record_(record) {}

  void add(const Die& method) {
    const std::string_view name = method.text(DW_AT_name);
    const std::string_view own = record_.text(DW_AT_name);
    if (method.number(DW_AT_virtuality).value_or(0)) passing_ = Passing::kByAddress;
    const std::size_t copies = name == own.substr(0, own.find('<')) ? count_if_copies(method) : 0;
    if (!copies && !name.starts_with('~')) return;
    if (copies > 1) {  // A copy constructor only if the others have defaults.
      if (passing_ == Passing::kByValue) passing_ = Passing::kUnknown;
    } else if (method.has(DW_AT_deleted)) {
      has_deleted_copy_ |= copies != 0;
    } else if (method.has(DW_AT_artificial) ||
               method.number(DW_AT_defaulted) == DW_DEFAULTED_in_class) {
      has_copy_ |= copies != 0;
    } else {
      passing_ = Passing::kByAddress;
    }
  }

  Passing passing() const {
    return has_deleted_copy_ && !has_copy_ ? Passing::kByAddress : passing_;
  }

 private:
  // How many parameters a constructor has, if the first is a reference to its own class.
  std::size_t count_if_copies(const Die& constructor) const {
    std::size_t count = 0;
    for (Die die = constructor.first_child(); die; die = die.next_sibling()) {
      if (die.tag() != DW_TAG_formal_parameter || die.has(DW_AT_artificial) || count++) continue;
      bool is_void = false;
      const Die reference = without_aliases(die.follow(DW_AT_type), is_void);
      if (!reference || (reference.tag() != DW_TAG_reference_type &&
                         reference.tag() != DW_TAG_rvalue_reference_type))
        return 0;
      const Die target = without_aliases(reference.follow(DW_AT_type), is_void);
      if (!target || target.offset() != record_.offset()) return 0;
    }
    return count;
  }

  const Die& record_;
  Passing passing_ = Passing::kByValue;
  bool has_copy_ = false;
  bool has_deleted_copy_ = false;
};

}  // namespace

const Type& TypeTable::type_of(const Die& owner, int depth) {
  bool is_void = !owner.has(DW_AT_type);
  const Die die = without_aliases(owner.follow(DW_AT_type), is_void);
  if (is_void) return void_type();
  return die && depth < kDeepestType ? read(die, depth + 1) : unreadable_type();
}

const Type& TypeTable::read(const Die& die, int depth) {
  const Key key = {&die.session(), die.offset()};
  if (const auto known = types_.find(key); known != types_.end()) return known->second;
  // Until it is whole it is unreadable, so that damaged data cannot make a type hold itself.
  types_[key] = {};
  Type type = {.name = std::string(die.text(DW_AT_name)),
               .size = die.number(DW_AT_byte_size).value_or(0),
               .alignment = die.number(DW_AT_alignment).value_or(0)};
  const unsigned tag = die.tag();
  if (tag == DW_TAG_base_type) {
    type.kind = kind_of_base_type(die, type);
  } else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
             tag == DW_TAG_rvalue_reference_type) {
    type.kind = tag == DW_TAG_pointer_type ? Kind::kPointer : Kind::kReference;
    type.size = die.session().image().word_size;
    type.target = [this, key]() -> const Type& { return type_of(key.first->die_at(key.second)); };
  } else if (tag == DW_TAG_enumeration_type) {
    read_enumeration(die, type, depth);
  } else if (tag == DW_TAG_array_type) {
    read_array(die, type, depth);
  } else if (is_record(tag)) {
    read_record(die, type, depth);
  }
  const auto is_itself = [&](const Member& member) { return member.type == &types_[key]; };
  if (std::ranges::any_of(type.members, is_itself)) return unreadable_type();
  return types_[key] = std::move(type);
}

void TypeTable::read_enumeration(const Die& die, Type& type, int depth) {
  const Type& underlying = type_of(die, depth);
  if (!type.size) type.size = underlying.size;
  if (!type.size || type.size > 8) return;
  const bool is_signed = underlying.kind != Kind::kUnsigned && underlying.kind != Kind::kBoolean;
  type.kind = is_signed ? Kind::kSigned : Kind::kUnsigned;
  const auto spare = static_cast<unsigned>(64 - 8 * type.size);
  for (Die child = die.first_child(); child; child = child.next_sibling()) {
    const auto value = child.number(DW_AT_const_value);
    if (child.tag() != DW_TAG_enumerator || !value) continue;
    const std::uint64_t high = *value << spare;
    type.enumerators.emplace(
        is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(high) >> spare)
                  : high >> spare,
        child.text(DW_AT_name));
  }
}

void TypeTable::read_array(const Die& die, Type& type, int depth) {
  if (die.has(DW_AT_GNU_vector)) return;
  const Type& element = type_of(die, depth);
  std::size_t dimensions = 0;
  type.size = element.size;
  for (Die range = die.first_child(); range; range = range.next_sibling(), ++dimensions) {
    const auto last = range.number(DW_AT_upper_bound);
    type.size *= range.number(DW_AT_count).value_or(last ? *last + 1 : 0);
  }
  if (dimensions != 1) return;
  type.kind = Kind::kArray;
  type.passing = element.passing;
  type.target = [&element]() -> const Type& { return element; };
}

void TypeTable::read_record(const Die& die, Type& type, int depth) {
  type.kind = die.tag() == DW_TAG_union_type ? Kind::kUnion : Kind::kRecord;
  type.text = text_class_of(die);
  if (type.text == Type::Text::kGnuView || type.text == Type::Text::kLlvmView) {
    static const Type word = {Kind::kUnsigned, "", 8};
    type.size = 16;
    type.members = {{"", &word, 0}, {"", &word, 64}};
    return;
  }
  if (type.text != Type::Text::kNone) {
    type.passing = Passing::kByAddress;
    return;
  }
  if (die.has(DW_AT_declaration)) {
    const Die definition = definition_of(die);
    if (definition) type = read(definition, depth + 1);
    type.is_incomplete = !definition;
    if (!definition) type.passing = Passing::kUnknown;
    return;
  }
  SpecialMembers special(die);
  std::vector<Passing> passings;
  for (Die child = die.first_child(); child; child = child.next_sibling()) {
    const unsigned tag = child.tag();
    if (tag == DW_TAG_subprogram) special.add(child);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || child.has(DW_AT_declaration))
      continue;
    const Type& held = type_of(child, depth);
    const auto offset = offset_bits_of(child, held.size);
    passings.push_back(offset ? held.passing : Passing::kByAddress);
    if (offset)
      type.members.push_back({std::string(child.text(DW_AT_name)), &held, *offset,
                              static_cast<unsigned>(child.number(DW_AT_bit_size).value_or(0))});
  }
  passings.push_back(special.passing());
  for (const Passing passing : {Passing::kUnknown, Passing::kByAddress}) {
    if (std::ranges::count(passings, passing)) type.passing = passing;
  }
  if (const auto told = die.number(DW_AT_calling_convention))
    type.passing = *told == DW_CC_pass_by_reference ? Passing::kByAddress : Passing::kByValue;
}

Type::Text TypeTable::text_class_of(const Die& die) const {
  const std::string_view name = die.text(DW_AT_name);
  const bool is_view = name.starts_with("basic_string_view<char,");
  if (!is_view &&
      !(name.starts_with("basic_string<char,") && name.ends_with("::allocator<char> >") &&
        name.find("pmr") == std::string_view::npos))
    return Type::Text::kNone;
  const std::string scope = units_.scope_of(die);
  if (scope == "std::__1::") return is_view ? Type::Text::kLlvmView : Type::Text::kLlvmString;
  if (scope == "std::") return is_view ? Type::Text::kGnuView : Type::Text::kOldGnuString;
  return scope == "std::__cxx11::" && !is_view ? Type::Text::kGnuString : Type::Text::kNone;
}

// Compilers describe a class in one unit and only declare it in the others. In C, unrelated structs
// may share a name, and then none is taken.
Die TypeTable::definition_of(const Die& declaration) {
  const std::string name = units_.scope_of(declaration).append(declaration.text(DW_AT_name));
  if (name.starts_with("std::")) return {};
  if (!std::exchange(has_definitions_, true)) {
    for (const Die* root : units_.roots()) index_definitions(*root, "", 0);
  }
  Die found;
  const auto place_of = [](const Die& die) {
    return std::pair(die.number(DW_AT_byte_size), die.number(DW_AT_decl_line));
  };
  for (auto [it, end] = definitions_.equal_range(name); it != end; ++it) {
    Die other = it->second.first->die_at(it->second.second);
    if (found && other && place_of(found) != place_of(other)) return {};
    if (!found) found = std::move(other);
  }
  return found;
}

void TypeTable::index_definitions(const Die& parent, const std::string& scope, int depth) {
  if (depth > kDeepestType) return;
  for (Die die = parent.first_child(); die; die = die.next_sibling()) {
    const unsigned tag = die.tag();
    if (tag != DW_TAG_namespace && (!is_record(tag) || die.has(DW_AT_declaration))) continue;
    const std::string name = scope + std::string(die.text(DW_AT_name));
    // The standard library is most of the debug data, and its classes are of no use here.
    if (name == scope || name == "std" || name == "__gnu_cxx") continue;
    if (tag != DW_TAG_namespace) definitions_.emplace(name, Key(&die.session(), die.offset()));
    index_definitions(die, name + "::", depth + 1);
  }
}

}  // namespace ticktree::symbolizer::dwarf
