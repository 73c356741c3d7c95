#include "symbolizer/dwarf/prototypes.h"

#include <dwarf.h>

#include <algorithm>

#include "symbolizer/objects/cursor.h"

namespace ticktree::symbolizer::dwarf {
namespace {

constexpr int kMostOrigins = 8;
constexpr unsigned kStackPointer = 7;
constexpr std::int64_t kReturnAddressBytes = 8;

bool passes_arguments(unsigned number) {
  return number == 1 || number == 2 || number == 4 || number == 5 || number == 8 || number == 9 ||
         (number >= 17 && number <= 24);
}

Die copy_of(const Die& die) { return die.session().die_at(die.offset()); }

// The entry as the source has it, where this one is of a clone or of an inlined function's copy.
Die abstract_form(const Die& die) {
  Die form = copy_of(die);
  for (int i = 0; form && i < kMostOrigins; ++i) {
    Die origin = form.follow(DW_AT_abstract_origin);
    if (!origin) break;
    form = std::move(origin);
  }
  return form;
}

// An entry repeats only what differs from its origin and its declaration.
Die holder_of(const Die& die, unsigned attribute) {
  Die holder = copy_of(die);
  for (int i = 0; holder && !holder.has(attribute) && i < kMostOrigins; ++i) {
    Die origin = holder.follow(DW_AT_abstract_origin);
    if (!origin) origin = holder.follow(DW_AT_specification);
    if (!origin) break;
    holder = std::move(origin);
  }
  return holder;
}

std::vector<Die> parameters_of(const Die& function, bool is_pack = false) {
  std::vector<Die> parameters;
  for (Die die = function.first_child(); die; die = die.next_sibling()) {
    if (die.tag() == DW_TAG_formal_parameter) {
      if (Die copy = copy_of(die)) parameters.push_back(std::move(copy));
    } else if (die.tag() == DW_TAG_GNU_formal_parameter_pack && !is_pack) {
      for (Die& packed : parameters_of(die, true)) parameters.push_back(std::move(packed));
    }
  }
  return parameters;
}

std::optional<std::int64_t> read_constant(unsigned operation, Cursor& in) {
  if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) return operation - DW_OP_lit0;
  if (operation == DW_OP_consts) return in.sleb();
  if (operation == DW_OP_constu) return static_cast<std::int64_t>(in.uleb());
  if (operation < DW_OP_const1u || operation > DW_OP_const8s) return std::nullopt;
  const unsigned size = 1U << (operation - DW_OP_const1u) / 2;
  const unsigned spare = (operation - DW_OP_const1u) % 2 ? 64 - 8 * size : 0;
  return static_cast<std::int64_t>(in.number(size) << spare) >> spare;
}

// Takes only the forms in which a parameter can have been passed. One with arithmetic may be of a
// parameter that has changed since, and any other register has yet to be filled.
class EntryPlaceReader {
 public:
  // `is_exact` if the expression is for the first instruction, and not for the whole function.
  EntryPlaceReader(std::string_view expression, bool is_exact, bool is_based_on_cfa)
      : in_(expression), is_exact_(is_exact), is_based_on_cfa_(is_based_on_cfa) {}

  std::vector<Piece> read(std::uint64_t whole_size) {
    std::vector<Piece> pieces;
    while (!in_.at_end()) {
      std::optional<Piece> piece = is_next(DW_OP_piece) ? Piece() : read_place();
      if (!piece) return {};
      if (in_.at_end() && pieces.empty()) {
        piece->size = whole_size;
      } else {
        if (in_.u8() != DW_OP_piece) return {};
        piece->size = in_.uleb();
      }
      pieces.push_back(*piece);
    }
    const auto is_known = [](const Piece& piece) { return piece.kind != Piece::Kind::kUnknown; };
    return in_.ok() && std::ranges::any_of(pieces, is_known) ? pieces : std::vector<Piece>();
  }

 private:
  bool is_next(unsigned operation) const { return Cursor(in_).u8() == operation; }

  std::optional<Piece> read_place() {
    const unsigned operation = in_.u8();
    if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31) {
      const unsigned number = operation - DW_OP_reg0;
      return passes_arguments(number) ? Piece{Piece::Kind::kRegister, 0, number} : Piece();
    }
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
      const unsigned number = operation - DW_OP_breg0;
      const std::int64_t offset = in_.sleb();
      const bool is_passed = number == kStackPointer ? is_exact_ && offset >= kReturnAddressBytes
                                                     : passes_arguments(number) && offset == 0;
      return is_passed ? Piece{Piece::Kind::kMemory, 0, number, offset} : Piece();
    }
    if (operation == DW_OP_fbreg) {
      const std::int64_t offset = in_.sleb();
      if (!is_based_on_cfa_ || offset < 0 || offset > INT32_MAX) return Piece();
      return Piece{Piece::Kind::kMemory, 0, kStackPointer, offset + kReturnAddressBytes};
    }
    if (!is_exact_) return std::nullopt;
    if (operation == DW_OP_implicit_value) {
      const std::uint64_t size = in_.uleb();
      if (size > 8) return std::nullopt;
      return Piece{Piece::Kind::kConstant, 0, 0,
                   static_cast<std::int64_t>(in_.number(static_cast<unsigned>(size)))};
    }
    const std::optional<std::int64_t> constant = read_constant(operation, in_);
    if (!constant || in_.u8() != DW_OP_stack_value) return std::nullopt;
    return Piece{Piece::Kind::kConstant, 0, 0, *constant};
  }

  Cursor in_;
  bool is_exact_;
  bool is_based_on_cfa_;
};

// A constant for the whole function is not taken: compilers give one, too, for a parameter that the
// first statement changes.
void locate(const Die& die, const Die& function, std::uint64_t address, Unit& unit,
            Parameter& parameter) {
  const std::uint64_t size = parameter.type->size;
  const bool is_based_on_cfa =
      function.block(DW_AT_frame_base) == std::string(1, static_cast<char>(DW_OP_call_frame_cfa));
  if (const auto expression = die.block(DW_AT_location)) {
    const unsigned first = Cursor(*expression).u8();
    parameter.has_home = first == DW_OP_fbreg || (first >= DW_OP_breg0 && first <= DW_OP_breg31);
    parameter.at_entry = EntryPlaceReader(*expression, false, is_based_on_cfa).read(size);
  } else if (const auto list = die.value(DW_AT_location)) {
    parameter.at_entry =
        EntryPlaceReader(unit.first_location_at(*list, address), true, is_based_on_cfa).read(size);
  }
}

// Whether the unit describes anything but functions.
bool has_types(const Unit& unit) {
  for (Die die = unit.entries().first_child(); die; die = die.next_sibling()) {
    if (die.tag() != DW_TAG_subprogram && die.tag() != DW_TAG_variable) return true;
  }
  return false;
}

}  // namespace

std::optional<Prototype> read_prototype(const Die& function, std::uint64_t address, Unit& unit,
                                        TypeTable& types) {
  const Die source = abstract_form(function);
  const Die returning = holder_of(function, DW_AT_type);
  if (!source || !returning) return std::nullopt;
  Prototype prototype = {.result = &types.type_of(returning)};
  const std::string_view producer = unit.entries().text(DW_AT_producer);
  prototype.is_by_clang = producer.find("clang") != std::string_view::npos;
  prototype.is_optimized =
      function.has(DW_AT_call_all_calls) || function.has(DW_AT_GNU_all_call_sites);
  const Die convention = holder_of(function, DW_AT_calling_convention);
  prototype.has_own_convention =
      convention.number(DW_AT_calling_convention).value_or(DW_CC_normal) != DW_CC_normal ||
      producer.find("rustc") != std::string_view::npos;

  // A copy lists its parameters in any order, and only those that are left.
  const std::vector<Die> own = parameters_of(function);
  std::vector<std::uint64_t> origins;
  origins.reserve(own.size());
  for (const Die& die : own) origins.push_back(abstract_form(die).offset());
  const std::vector<Die> declared = parameters_of(source);
  const bool is_matched = std::ranges::all_of(origins, [&](std::uint64_t origin) {
    return std::ranges::count(declared, origin, &Die::offset) != 0;
  });
  prototype.has_own_convention |= !is_matched && own.size() != declared.size();
  if (declared.empty() && prototype.result->kind == Type::Kind::kVoid && !has_types(unit))
    return std::nullopt;

  // C passes a float as a double to a function that has no prototype.
  const bool promotes = unit.is_c() && !holder_of(function, DW_AT_prototyped).has(DW_AT_prototyped);
  for (const Die& die : is_matched ? declared : own) {
    const auto found = std::ranges::find(origins, abstract_form(die).offset());
    Parameter parameter = {std::string(holder_of(die, DW_AT_name).text(DW_AT_name)),
                           &types.type_of(holder_of(die, DW_AT_type))};
    parameter.is_artificial = holder_of(die, DW_AT_artificial).has(DW_AT_artificial);
    // Of a constructor's hidden parameters, each variant has its own few.
    if (found == origins.end() && parameter.is_artificial && parameter.name != "this") continue;
    const bool is_promoted =
        promotes && parameter.type->kind == Type::Kind::kFloat && parameter.type->size == 4;
    prototype.has_own_convention |= is_promoted;
    if (found != origins.end() && !is_promoted)
      locate(own[static_cast<std::size_t>(found - origins.begin())], function, address, unit,
             parameter);
    prototype.is_optimized |=
        found != origins.end() && !parameter.has_home &&
        own[static_cast<std::size_t>(found - origins.begin())].has(DW_AT_location);
    prototype.parameters.push_back(std::move(parameter));
  }
  return prototype;
}

}  // namespace ticktree::symbolizer::dwarf
