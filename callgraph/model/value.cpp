#include "callgraph/model/value.h"

namespace ticktree::callgraph {

Value Value::of(format::Number number) {
  if (number.type == format::NumberType::kSigned)
    return {Type::kSigned, static_cast<std::uint64_t>(format::unzigzag(number.bits))};
  return {number.type == format::NumberType::kFloat ? Type::kFloat : Type::kUnsigned, number.bits};
}

std::optional<double> Value::number() const {
  if (type == Type::kUnknown || type == Type::kText) return std::nullopt;
  if (type == Type::kFloat) return format::double_from_bits(bits);
  if (type == Type::kUnsigned || type == Type::kPointer) return static_cast<double>(bits);
  return static_cast<double>(static_cast<std::int64_t>(bits));
}

const Value* value_named(const NamedValues& values, FunctionId name) {
  for (const NamedValue& named : values) {
    if (named.name == name) return &named.value;
  }
  return nullptr;
}

}  // namespace ticktree::callgraph
