#include "recorder/arguments/calling_convention.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace ticktree::recorder {
namespace {

using symbolizer::Member;
using symbolizer::Type;

constexpr std::uint64_t kWordBytes = 8;
constexpr std::uint64_t kLargestInRegisters = 16;

// The ABI's classes of an eightbyte. Of two, the later one wins.
enum class WordClass { kEmpty, kSse, kInteger };

struct Classification {
  enum { kRegisters, kStack, kByAddress, kUnknown } how = kRegisters;
  std::array<WordClass, 2> words{};
};

bool is_aggregate(const Type& type) {
  return type.kind == Type::Kind::kRecord || type.kind == Type::Kind::kUnion;
}

bool is_x87(const Type& type) { return type.name == "long double"; }

bool is_wide_integer(const Type& type) { return type.name.find("__int128") != std::string::npos; }

// 0 if it is not known.
std::uint64_t alignment_of(const Type& type) {
  if (type.alignment) return type.alignment;
  if (type.kind == Type::Kind::kArray) return alignment_of(type.target());
  if (type.kind == Type::Kind::kOther) return is_x87(type) ? type.size : 0;
  if (!is_aggregate(type)) return type.size;
  std::uint64_t largest = 1;
  for (const Member& member : type.members) {
    const std::uint64_t own = alignment_of(*member.type);
    // A packed struct's own alignment is not told.
    if (!own || (own > kWordBytes && (member.offset_bits / 8 % own || type.size % own))) return 0;
    largest = std::max(largest, own);
  }
  return largest;
}

void classify_part(const Type& type, std::uint64_t offset_bits, unsigned field_bits,
                   Classification& into) {
  if (into.how != Classification::kRegisters) return;
  if (is_aggregate(type)) {
    for (const Member& member : type.members)
      classify_part(*member.type, offset_bits + member.offset_bits, member.bits, into);
    return;
  }
  if (type.kind == Type::Kind::kArray) {
    const Type& element = type.target();
    for (std::uint64_t at = 0; element.size && at < std::min(type.size, kLargestInRegisters);
         at += element.size)
      classify_part(element, offset_bits + 8 * at, 0, into);
    return;
  }
  const std::uint64_t last_bit = offset_bits + (field_bits ? field_bits : 8 * type.size) - 1;
  if (type.kind == Type::Kind::kOther || !type.size || last_bit >= 8 * kLargestInRegisters) {
    into.how = Classification::kUnknown;
  } else if (!field_bits && offset_bits % (8 * type.size)) {
    into.how = Classification::kStack;
  } else {
    const WordClass own = type.kind == Type::Kind::kFloat ? WordClass::kSse : WordClass::kInteger;
    for (const std::uint64_t bit : {offset_bits, last_bit})
      into.words.at(bit / 64) = std::max(into.words.at(bit / 64), own);
  }
}

Classification classify(const Type& type) {
  if (type.passing == Type::Passing::kByAddress) return {Classification::kByAddress};
  if (type.passing == Type::Passing::kUnknown) return {Classification::kUnknown};
  if (is_x87(type) || (is_aggregate(type) && type.size > kLargestInRegisters))
    return {alignment_of(type) ? Classification::kStack : Classification::kUnknown};
  if (is_wide_integer(type))
    return {Classification::kRegisters, {WordClass::kInteger, WordClass::kInteger}};
  Classification result;
  classify_part(type, 0, 0, result);
  return result;
}

// Hands out the registers of each class in turn.
class RegisterPool {
 public:
  RegisterPool(std::span<const format::Register> integers, std::size_t vectors)
      : integers_(integers), vectors_left_(vectors) {}

  // Takes none unless there are enough for all.
  std::optional<Place> take(const std::array<WordClass, 2>& words) {
    if (std::cmp_greater(std::ranges::count(words, WordClass::kInteger), integers_.size()) ||
        std::cmp_greater(std::ranges::count(words, WordClass::kSse), vectors_left_))
      return std::nullopt;
    Place place;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i] == WordClass::kInteger) {
        place.parts.push_back({kWordBytes * i, kWordBytes, register_value(integers_.front())});
        integers_ = integers_.subspan(1);
      } else if (words[i] == WordClass::kSse) {
        place.parts.push_back({kWordBytes * i, kWordBytes, register_value(next_vector_++)});
        --vectors_left_;
      }
    }
    return place;
  }

 private:
  std::span<const format::Register> integers_;
  std::size_t vectors_left_;
  unsigned next_vector_ = format::kXmm0;
};

std::uint64_t rounded_up(std::uint64_t size, std::uint64_t step) {
  return (size + step - 1) / step * step;
}

// Whether the caller passes the address for it, ahead of the parameters. Nothing if unknown.
std::optional<bool> is_returned_in_memory(const Type& type) {
  if (!is_aggregate(type)) return false;
  if (type.size > kLargestInRegisters && alignment_of(type)) return true;
  const auto how = classify(type).how;
  return how == Classification::kUnknown ? std::nullopt
                                         : std::optional(how != Classification::kRegisters);
}

}  // namespace

std::vector<Place> places_by_convention(const symbolizer::Prototype& prototype) {
  static constexpr std::array kIntegers = {format::kRdi, format::kRsi, format::kRdx,
                                           format::kRcx, format::kR8,  format::kR9};
  constexpr std::array kPointer = {WordClass::kInteger, WordClass::kEmpty};
  std::vector<Place> places(prototype.parameters.size());
  const std::optional<bool> has_hidden_pointer = is_returned_in_memory(*prototype.result);
  if (!has_hidden_pointer || prototype.has_own_convention) return places;
  const std::span<const format::Register> integers = kIntegers;
  RegisterPool pool(integers.subspan(*has_hidden_pointer), 8);
  std::uint64_t stack_bytes = 0;
  const auto take_stack = [&stack_bytes](std::uint64_t size, std::uint64_t alignment) {
    const std::uint64_t offset = rounded_up(stack_bytes, std::max(alignment, kWordBytes));
    stack_bytes = offset + size;
    return Place{
        plus(register_value(format::kRsp), static_cast<std::int64_t>(kWordBytes + offset))};
  };
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Type& type = *prototype.parameters[i].type;
    const Classification passed = classify(type);
    if (passed.how == Classification::kUnknown) break;
    if (passed.how == Classification::kByAddress) {
      const std::optional<Place> pointer = pool.take(kPointer);
      places[i] = {(pointer ? *pointer : take_stack(kWordBytes, kWordBytes)).number(64, false)};
      continue;
    }
    const std::optional<Place> in_registers =
        passed.how == Classification::kRegisters ? pool.take(passed.words) : std::nullopt;
    // Compilers disagree about a wide integer that the registers have no room for.
    if (!in_registers && is_wide_integer(type)) break;
    places[i] = in_registers ? *in_registers : take_stack(type.size, alignment_of(type));
  }
  return places;
}

Place place_of_result(const Type& type) {
  static constexpr std::array kIntegers = {format::kRax, format::kRdx};
  if (is_returned_in_memory(type).value_or(false)) return {register_value(format::kRax)};
  const Classification returned = classify(type);
  if (returned.how != Classification::kRegisters) return {};
  return RegisterPool(kIntegers, 2).take(returned.words).value_or(Place());
}

}  // namespace ticktree::recorder
