#include "recorder/arguments/passed_places.h"

#include <algorithm>
#include <array>
#include <set>

#include "recorder/arguments/calling_convention.h"

namespace ticktree::recorder {
namespace {

using symbolizer::Parameter;
using symbolizer::Piece;
using symbolizer::Prototype;

bool has_suffix(const symbolizer::Function& function, std::string_view word) {
  return function.clone_suffix.find(word) != std::string::npos;
}

// clang's debug data leaves out a class that is passed by address and never used. A C++ symbol
// still tells how many parameters there are.
bool lacks_parameters(const symbolizer::Function& function, const Prototype& prototype) {
  const std::string& signature = function.signature;
  std::ptrdiff_t count = 0;
  int depth = 0;
  for (std::size_t at = signature.rfind(')') + 1; at-- > function.name.size();) {
    const char letter = signature[at];
    depth += (letter == ')' || letter == '>' || letter == '}') -
             (letter == '(' || letter == '<' || letter == '{');
    const bool starts_one =
        (depth == 1 && letter == ',') || (depth == 0 && signature[at + 1] != ')');
    count += starts_one && signature.find_first_not_of(' ', at + 1) != signature.find("...", at);
    if (depth == 0) break;
  }
  return count > std::ranges::count(prototype.parameters, false, &Parameter::is_artificial);
}

Place place_by_debug_data(const Parameter& parameter) {
  Place place;
  std::uint64_t offset = 0;
  for (const Piece& piece : parameter.at_entry) {
    MaybeLocation value;
    if (piece.kind == Piece::Kind::kRegister) value = register_value(piece.register_number);
    if (piece.kind == Piece::Kind::kConstant) value = constant_value(piece.number);
    if (piece.kind == Piece::Kind::kMemory) {
      const MaybeLocation address = plus(register_value(piece.register_number), piece.number);
      if (parameter.at_entry.size() == 1 && piece.size == parameter.type->size) return {address};
      value = loaded_from(address, piece.size);
    }
    if (value) place.parts.push_back({offset, std::min<std::uint64_t>(piece.size, 8), *value});
    offset += piece.size;
  }
  // A class that cannot be copied as bytes is never in a register, though its address is.
  return parameter.type->passing == symbolizer::Type::Passing::kByValue ? place : Place();
}

enum class Agreement { kNoEvidence, kAgrees, kContradicts };

Agreement compare(const Place& told, const Place& expected) {
  if (told.address && expected.is_known())
    return told.address == expected.address ? Agreement::kAgrees : Agreement::kContradicts;
  Agreement agreement = Agreement::kNoEvidence;
  for (const Place::Part& part : told.parts) {
    if (part.value.base == format::kZeroRegister || !expected.is_known()) continue;
    if (bits_of(part.value, 0, 8, false) == expected.inner(8 * part.offset).number(8, false) ||
        (part.value.loads &&
         part.value == expected.inner(8 * part.offset).number(8 * part.size, false))) {
      agreement = Agreement::kAgrees;
    } else {
      return Agreement::kContradicts;
    }
  }
  return agreement;
}

// clang's callers leave out an argument that the function never uses, even if others can call it.
bool is_used(const Parameter& parameter, const Place& place, const EntrySite& site) {
  const auto is_read = [&](const Location& value) {
    if (value.base != format::kRsp) return site.is_kept[value.base];
    const std::int64_t offset = value.loads ? value.offsets[0] : value.addend;
    const auto use = site.used_offsets.lower_bound(offset);
    return use != site.used_offsets.end() &&
           static_cast<std::uint64_t>(*use - offset) < (value.loads ? 8 : parameter.type->size);
  };
  return place.is_known() &&
         (place.address ? is_read(*place.address)
                        : std::ranges::all_of(place.parts, is_read, &Place::Part::value));
}

// Nor do they fill an object that it never reads, though debug data may say where that is. gcc's
// callers treat a temporary number so.
bool may_be_unfilled(const Parameter& parameter, bool is_by_clang, const Place& place,
                     const EntrySite& site) {
  using symbolizer::Type;
  const Type& type = *parameter.type;
  const bool is_reference = type.kind == Type::Kind::kReference;
  const bool is_at_risk = is_by_clang ? is_reference || (place.address && !type.members.empty()) ||
                                            type.passing != Type::Passing::kByValue
                                      : is_reference && type.target().kind != Type::Kind::kRecord;
  return is_at_risk && !is_used(parameter, place, site);
}

// Debug data does not tell a parameter from one that the first statement assigns to it.
void forget_shared_registers(std::vector<Place>& places) {
  std::array<int, format::kRegisterCount> users{};
  const auto register_of = [](const Place::Part& part) { return part.value.base; };
  for (const Place& place : places) {
    std::set<unsigned> own;
    for (const Place::Part& part : place.parts) own.insert(register_of(part));
    for (const unsigned number : own) ++users.at(number);
  }
  users[format::kZeroRegister] = users[format::kRsp] = 0;
  for (Place& place : places)
    std::erase_if(place.parts,
                  [&](const Place::Part& part) { return users.at(register_of(part)) > 1; });
}

std::vector<Place> places_by_clang(const symbolizer::Function& function, const Prototype& prototype,
                                   const EntrySite& site, std::vector<Place> told,
                                   const std::vector<Place>& expected) {
  // In a local function a parameter is in its usual place only if all before it were seen in
  // theirs.
  const bool may_differ = function.has_local_symbol;
  bool is_in_step = !may_differ || !place_of_result(*prototype.result).address;
  for (std::size_t i = 0; i < told.size() && is_in_step; ++i) {
    const Parameter& parameter = prototype.parameters[i];
    const bool is_whole = expected[i].address || told[i].parts.size() == expected[i].parts.size();
    const bool is_constant = std::ranges::any_of(told[i].parts, [](const Place::Part& part) {
      return part.value.base == format::kZeroRegister;
    });
    if (compare(told[i], expected[i]) == Agreement::kAgrees && is_whole && !is_constant) continue;
    const bool is_usual = is_used(parameter, expected[i], site) &&
                          (!may_differ || (parameter.has_home && !expected[i].address));
    if (is_usual) told[i] = expected[i];
    is_in_step = is_usual || !may_differ;
  }
  return told;
}

}  // namespace

bool is_clone(const symbolizer::Function& function) {
  return std::ranges::any_of(
      std::array{".isra", ".constprop", ".part", ".specialized", ".argprom", ".argelim"},
      [&](const char* word) { return has_suffix(function, word); });
}

std::vector<Place> passed_places(const symbolizer::Function& function, const Prototype& prototype,
                                 const EntrySite& site) {
  const std::vector<Place> expected = places_by_convention(prototype);
  std::vector<Place> told;
  bool is_contradicted = false;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    told.push_back(place_by_debug_data(prototype.parameters[i]));
    is_contradicted |= compare(told[i], expected[i]) == Agreement::kContradicts;
  }
  forget_shared_registers(told);
  const bool is_complete = !lacks_parameters(function, prototype);
  if (prototype.is_by_clang && !prototype.is_optimized) return is_complete ? expected : told;
  const bool may_follow_abi = is_complete && !is_clone(function) && !is_contradicted;
  if (may_follow_abi && prototype.is_by_clang)
    told = places_by_clang(function, prototype, site, told, expected);
  for (std::size_t i = 0; i < told.size(); ++i) {
    if (!prototype.is_by_clang && may_follow_abi && expected[i].is_known()) told[i] = expected[i];
    if (may_be_unfilled(prototype.parameters[i], prototype.is_by_clang, told[i], site))
      told[i] = {};
  }
  return told;
}

Place returned_place(const symbolizer::Function& function, const Prototype& prototype,
                     const ExitSite& site) {
  // gcc drops a result that no caller uses from these clones, and debug data does not tell.
  if (has_suffix(function, ".isra") || has_suffix(function, ".part") ||
      prototype.has_own_convention)
    return {};
  const Place place = place_of_result(*prototype.result);
  if (place.address && site.stores_later) return {};
  // clang drops the unused half of a local function's result, and may move the other.
  const auto is_set = [&site](const Place::Part& part) {
    return site.returned[part.value.base].has_value();
  };
  if (prototype.is_by_clang && function.has_local_symbol &&
      !std::ranges::all_of(place.parts, is_set))
    return {};
  return place;
}

}  // namespace ticktree::recorder
