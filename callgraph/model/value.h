// One piece of the program's own data: an argument, a result, or what it logged.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "callgraph/model/function.h"
#include "trace/format/values.h"

namespace ticktree::callgraph {

struct Value {
  enum class Type {
    kUnknown,  // The compiler kept no copy of it, or its pointer was bad.
    kNull,     // In place of a text.
    kSigned,
    kUnsigned,
    kFloat,
    kBoolean,
    kCharacter,
    kEnumerator,  // `text` is its name.
    kPointer,
    kText,
  };

  Type type = Type::kUnknown;
  std::uint64_t bits = 0;  // An integer in two's complement, or the bits of a double.
  std::string text;        // Any bytes.
  bool is_cut = false;     // The text went on.

  static Value of(format::Number number);

  bool is_known() const { return type != Type::kUnknown; }
  std::optional<double> number() const;  // Nothing for a text, or if it is unknown.
  auto operator<=>(const Value&) const = default;
};

struct NamedValue {
  FunctionId name = 0;  // Of Kind::kValue.
  Value value;
  bool is_handle = false;  // See trace::LayoutItem.
};

using NamedValues = std::vector<NamedValue>;

const Value* value_named(const NamedValues& values, FunctionId name);  // The first, or null.

}  // namespace ticktree::callgraph
