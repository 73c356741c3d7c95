#include "callgraph/rules/condition.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstdlib>

#include "callgraph/rules/config_text.h"
#include "callgraph/rules/pattern.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

using Type = Value::Type;

// As reports print them: 1,024 or 0x7f30 or 2.5.
std::optional<Value> parse_operand_number(std::string text) {
  if (text == "true" || text == "false") return Value{Type::kUnsigned, text == "true"};
  if (text == "null") return Value{Type::kUnsigned, 0};
  std::erase(text, ',');
  const char* const end = text.data() + text.size();
  const auto is_whole = [end](std::from_chars_result read) {
    return read.ptr == end && read.ec == std::errc();
  };
  const bool is_hex = text.starts_with("0x");
  if (std::uint64_t bits = 0;
      is_whole(std::from_chars(text.data() + (is_hex ? 2 : 0), end, bits, is_hex ? 16 : 10)))
    return Value{Type::kUnsigned, bits};
  if (std::int64_t number = 0; is_whole(std::from_chars(text.data(), end, number)))
    return Value{Type::kSigned, static_cast<std::uint64_t>(number)};
  char* stop = nullptr;
  const double real = std::strtod(text.c_str(), &stop);
  if (text.empty() || stop != end) return std::nullopt;
  return Value{Type::kFloat, format::bits_of_double(real)};
}

bool is_negative_integer(const Value& value) {
  return value.type != Type::kUnsigned && value.type != Type::kPointer &&
         static_cast<std::int64_t>(value.bits) < 0;
}

}  // namespace

Condition::Condition(std::string_view text) : text_(trimmed(text)) {
  constexpr std::array<std::string_view, 8> kRelations = {
      "==", "!=", "<=", ">=", "<", ">", "~", "="};
  for (std::size_t at = 0; at < text_.size() && relation_.empty(); ++at) {
    if (at && text_[at] == '>' && text_[at - 1] == '-') continue;  // As in request->id.
    for (const std::string_view relation : kRelations) {
      if (text_.compare(at, relation.size(), relation) != 0) continue;
      const std::string_view operand =
          trimmed(std::string_view(text_).substr(at + relation.size()));
      if (!at || operand.empty()) break;
      name_ = unquoted(trimmed(std::string_view(text_).substr(0, at)));
      relation_ = relation == "=" ? "==" : relation;
      is_quoted_ = operand.size() > 1 && operand.front() == operand.back() &&
                   (operand.front() == '"' || operand.front() == '\'');
      operand_ = is_quoted_ ? operand.substr(1, operand.size() - 2) : operand;
      break;
    }
    if (relation_.empty() && std::string_view("=!<>~").find(text_[at]) != std::string_view::npos)
      break;
  }
  if (relation_.empty())
    throw Error(fmt::format("--where takes a name, one of == != < <= > >= ~, and a value, all in "
                            "quotes, as in 'size > 100' or 'key ~ user:*'; not \"{}\".",
                            text_),
                Error::kWrongUsage);
  number_ = parse_operand_number(operand_);
}

std::partial_ordering Condition::compare(const Value& value) const {
  constexpr std::partial_ordering kUnordered = std::partial_ordering::unordered;
  if (value.type == Type::kText) {
    if (!value.is_cut) return value.text <=> operand_;
    // Only its start is known.
    return operand_ == value.text ? std::strong_ordering::greater
                                  : value.text <=> operand_.substr(0, value.text.size());
  }
  if (value.type == Type::kNull)
    return operand_ == "null" && !is_quoted_ ? std::partial_ordering::equivalent : kUnordered;
  if (value.type == Type::kEnumerator && value.text == operand_)
    return std::partial_ordering::equivalent;
  if (value.type == Type::kCharacter && operand_.size() == 1 && (is_quoted_ || !number_))
    return static_cast<char>(value.bits) <=> operand_[0];
  if (!number_) return kUnordered;
  if (value.type == Type::kFloat || number_->type == Type::kFloat)
    return value.number().value_or(0) <=> number_->number().value_or(0);
  return std::pair(!is_negative_integer(value), value.bits) <=>
         std::pair(!is_negative_integer(*number_), number_->bits);
}

bool Condition::holds(const Value& value) const {
  if (!value.is_known()) return false;
  if (relation_ == "~") {
    if (value.type == Type::kText || value.type == Type::kEnumerator)
      return matches_glob(operand_, value.text);
    return (value.type == Type::kSigned || value.type == Type::kUnsigned) &&
           matches_glob(operand_, is_negative_integer(value)
                                      ? std::to_string(static_cast<std::int64_t>(value.bits))
                                      : std::to_string(value.bits));
  }
  const std::partial_ordering order = compare(value);
  if (relation_ == "!=") return !std::is_eq(order);
  return (std::is_lt(order) && relation_[0] == '<') || (std::is_gt(order) && relation_[0] == '>') ||
         (std::is_eq(order) && relation_.ends_with('='));
}

}  // namespace ticktree::callgraph
