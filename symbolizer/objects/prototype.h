// What debug data says of a function's parameters and result: their types, and where the compiler
// has each parameter at the function's first instruction. Types live as long as their Module.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ticktree::symbolizer {

struct Type;

struct Member {
  std::string name;  // Empty for a base class, or an anonymous struct or union.
  const Type* type = nullptr;
  std::uint64_t offset_bits = 0;
  unsigned bits = 0;  // Of a bit field; otherwise 0.
};

// Typedefs and qualifiers have been looked through.
struct Type {
  enum class Kind {
    kVoid,
    kSigned,  // These two may have enumerators.
    kUnsigned,
    kBoolean,
    kCharacter,  // Plain char.
    kFloat,
    kPointer,
    kReference,
    kArray,
    kRecord,
    kUnion,
    kOther,  // Such as long double, a vector or a pointer to a member.
  };
  // The classes that hold text. Debug data often has no more of them than their names.
  enum class Text { kNone, kGnuString, kOldGnuString, kLlvmString, kGnuView, kLlvmView };
  // Whether C++ lets a class be copied as bytes, or has the caller pass a copy's address.
  enum class Passing { kByValue, kByAddress, kUnknown };

  Kind kind = Kind::kOther;
  std::string name;
  std::uint64_t size = 0;
  std::uint64_t alignment = 0;  // If the source gave one.
  Text text = Text::kNone;
  Passing passing = Passing::kByValue;
  bool is_incomplete = false;  // No unit defines it.
  std::vector<Member> members;
  std::map<std::uint64_t, std::string> enumerators;  // By value, extended to 64 bits.
  std::function<const Type&()> target;               // Of a pointer, a reference or an array.
};

// Some bytes of a parameter.
struct Piece {
  enum class Kind { kUnknown, kRegister, kConstant, kMemory };

  Kind kind = Kind::kUnknown;
  std::uint64_t size = 0;
  unsigned register_number = 0;  // DWARF's.
  std::int64_t number = 0;       // The constant, or the address less the register.

  bool operator==(const Piece&) const = default;
};

struct Parameter {
  std::string name;
  const Type* type = nullptr;
  std::vector<Piece> at_entry;  // None if debug data does not say.
  bool is_artificial = false;   // Such as `this`.
  bool has_home = false;        // It has one place in memory, which the function may have to fill.
};

struct Prototype {
  std::vector<Parameter> parameters;
  const Type* result = nullptr;
  bool is_by_clang = false;
  bool is_optimized = false;        // Known only of clang's.
  bool has_own_convention = false;  // Or its parameters are not known in their order.
};

}  // namespace ticktree::symbolizer
