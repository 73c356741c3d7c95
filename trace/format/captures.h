// The part of the plan that says where a function's arguments and result are when its hooks run.
// `ticktree run` has worked that out from debug data and machine code; the runtime only copies.
//
//   a module's captures:  {2 * the hook's return address + 1 for an exit, capture as a text}...
//   the end of the plan:  count, then {a hook's return address % kHookFilterSize}
//                         count, then {layout as a text}                    see trace/layout.h
//                         count, then {an import's glob, entry's capture, exit's}, all as texts
//   capture:              the index of its layout, count, then {Reading}
#pragma once

#include "trace/format/fields.h"

namespace ticktree::format {

// Modules are loaded at multiples of this, so the remainder of an address is known beforehand.
constexpr uint32_t kHookFilterSize = 4096;

// Of x86-64, numbered as in DWARF.
enum Register : uint8_t {
  kRax,
  kRdx,
  kRcx,
  kRbx,
  kRsi,
  kRdi,
  kRbp,
  kRsp,
  kR8,
  kR9,
  kR10,
  kR11,
  kR12,
  kR15 = 15,
  kReturnAddress = 16,  // The hook's.
  kXmm0 = 17,           // The low half. Eight of them are kept.
  kZeroRegister = 25,
  kRegisterCount,
};

// How to get one number: take a register, follow some pointers, add, and keep some bits.
struct Location {
  static constexpr size_t kMostLoads = 7;

  uint8_t base = kZeroRegister;
  uint8_t loads = 0;
  uint8_t last_size = 8;  // The bytes of the last load. The others are pointers.
  uint8_t shift = 0;
  uint8_t bits = 64;
  bool is_signed = false;
  int32_t offsets[kMostLoads] = {};
  int64_t addend = 0;

  bool operator==(const Location&) const = default;

  template <typename Writer>
  void encode(Writer& out) const {
    out.numbers(base, loads, last_size, shift, bits, is_signed, zigzag(addend));
    for (size_t i = 0; i < loads; ++i) out.number(zigzag(offsets[i]));
  }
  // Every field is within its range, whatever the bytes are.
  static Location decode(FieldReader& in) {
    Location location;
    location.base = static_cast<uint8_t>(in.number() % kRegisterCount);
    location.loads = static_cast<uint8_t>(in.number() % (kMostLoads + 1));
    location.last_size = static_cast<uint8_t>((in.number() - 1) % 8 + 1);
    location.shift = static_cast<uint8_t>(in.number() % 64);
    location.bits = static_cast<uint8_t>((in.number() - 1) % (64U - location.shift) + 1);
    location.is_signed = in.number() != 0;
    location.addend = unzigzag(in.number());
    for (size_t i = 0; i < location.loads; ++i)
      location.offsets[i] = static_cast<int32_t>(unzigzag(in.number()));
    return location;
  }
};

// How to get one item of a payload.
struct Reading {
  enum Kind : uint8_t {
    kUnknown,
    kNumber,
    kCString,       // At `value`, up to a zero or `size` bytes.
    kCountedText,   // At `value`, and `size` bytes long.
    kLibcxxString,  // `value` is the address of a std::string of libc++, which has two forms.
  };

  Kind kind = kUnknown;
  Location value;
  Location size;

  template <typename Writer>
  void encode(Writer& out) const {
    out.number(kind);
    value.encode(out);
    size.encode(out);
  }
  static Reading decode(FieldReader& in) {
    return {static_cast<Kind>(in.number() % (kLibcxxString + 1)), Location::decode(in),
            Location::decode(in)};
  }
};

}  // namespace ticktree::format
