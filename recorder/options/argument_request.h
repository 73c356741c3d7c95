// One --args, taken apart:
//
//   request = PATTERN [ "(" choice, ... ")" ] [ "->" type ]
//   choice  = [ LABEL "=" ] NAME { "->" MEMBER | "." MEMBER | "[" INDEX "]" } [ ":" type ]
//   type    = a word of kValueTypes; `text` may be followed by "[" the name of its size "]"
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "callgraph/rules/pattern.h"

namespace ticktree::recorder {

// A handle is a pointer that the call hands out, and that later calls are given.
enum class ValueType {
  kInt,
  kLong,
  kUnsigned,
  kSize,
  kBool,
  kFloat,
  kDouble,
  kPointer,
  kText,
  kHandle
};
inline constexpr std::array<std::string_view, 10> kValueTypes = {
    "int", "long", "unsigned", "size", "bool", "float", "double", "pointer", "text", "handle"};

struct ValueChoice {
  std::string label;                                          // What reports call it.
  std::string parameter;                                      // "_" skips one.
  std::vector<std::variant<std::string, std::size_t>> steps;  // Members and indices.
  std::optional<ValueType> type;
  std::string size_label;  // Of the choice that bounds this text, if any.

  bool is_skipped() const { return parameter == "_"; }
};

struct ArgumentRequest {
  // Throws if it is malformed.
  explicit ArgumentRequest(std::string_view typed);

  // Whether it says enough by itself, for a function without debug data.
  bool is_typed() const;

  std::string text;
  callgraph::Pattern pattern;
  std::optional<std::vector<ValueChoice>> choices;  // Without a list, all parameters.
  std::optional<ValueType> result;
};

}  // namespace ticktree::recorder
