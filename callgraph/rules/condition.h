// What --where asks of an argument or a value: "key ~ user:*", "size > 4096", "verb == kScan".
#pragma once

#include <compare>
#include <optional>
#include <string>

#include "callgraph/model/value.h"

namespace ticktree::callgraph {

class Condition {
 public:
  explicit Condition(std::string_view text);  // Throws if it is malformed.

  const std::string& text() const { return text_; }
  const std::string& name() const { return name_; }
  // No condition holds of a value that is unknown.
  bool holds(const Value& value) const;

 private:
  std::partial_ordering compare(const Value& value) const;

  std::string text_;
  std::string name_;
  std::string relation_;
  std::string operand_;
  bool is_quoted_ = false;
  std::optional<Value> number_;  // The operand, if it is one.
};

}  // namespace ticktree::callgraph
