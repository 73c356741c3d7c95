// Logged numbers and their statistics. Integers stay exact over all 64 bits.
#pragma once

#include "trace/format/checksum.h"
#include "trace/format/events.h"
#include "trace/format/fields.h"

namespace ticktree::format {

inline double double_from_bits(uint64_t bits) {
  return load_unaligned<double>(reinterpret_cast<const unsigned char*>(&bits));
}
inline uint64_t bits_of_double(double value) {
  return load_unaligned<uint64_t>(reinterpret_cast<const unsigned char*>(&value));
}

struct Number {
  NumberType type;
  uint64_t bits;

  double to_double() const {
    if (type == NumberType::kFloat) return double_from_bits(bits);
    if (type == NumberType::kSigned) return static_cast<double>(unzigzag(bits));
    return static_cast<double>(bits);
  }
  bool is_nan() const { return to_double() != to_double(); }

  bool operator<(const Number& other) const {
    if (type != other.type || type == NumberType::kFloat) return to_double() < other.to_double();
    return type == NumberType::kSigned ? unzigzag(bits) < unzigzag(other.bits) : bits < other.bits;
  }
};

struct ValueTotals {
  uint64_t count;
  Number min;  // NaNs stay out of min and max, unless there is nothing else.
  Number max;
  Number last;
  uint64_t last_time;
  double sum;

  static ValueTotals of(Number number, uint64_t time) {
    return {1, number, number, number, time, number.to_double()};
  }

  void add(const ValueTotals& other) {
    if (!count || min.is_nan() || other.min < min) min = other.min;
    if (!count || max.is_nan() || max < other.max) max = other.max;
    if (other.last_time >= last_time) {
      last = other.last;
      last_time = other.last_time;
    }
    count += other.count;
    sum += other.sum;
  }
};

}  // namespace ticktree::format
