#include "report/style/value_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/style/table.h"
#include "report/style/units.h"

namespace ticktree::report {
namespace {

using callgraph::NamedValue;
using callgraph::Value;

std::string escaped(std::string_view text, char quote) {
  constexpr std::string_view kControls = "\n\r\t";
  std::string result;
  for (const char letter : text) {
    const std::size_t control = kControls.find(letter);
    if (letter == quote || letter == '\\' || control != std::string_view::npos) result += '\\';
    result += control == std::string_view::npos ? letter : "nrt"[control];
  }
  return printable(result);
}

std::string text_in_quotes(const Value& value, std::size_t width) {
  const std::string whole = escaped(value.text, '"');
  const std::string_view shown = symbolizer::first_columns(whole, width);
  return fmt::format("\"{}\"{}", shown, value.is_cut || shown.size() < whole.size() ? "..." : "");
}

// The widest that each text may be for all to fit. Short ones leave their share to the others.
std::size_t width_of_each_text(const callgraph::FunctionTable& names,
                               std::span<const NamedValue> values, std::size_t width) {
  constexpr std::size_t kLeast = 32;
  std::vector<std::size_t> widths;
  for (const NamedValue& named : values) {
    if (named.value.type == Value::Type::kText)
      widths.push_back(columns_of(value_text(named.value)));
    width -= std::min(width, names[named.name].name.size() + 5 + value_text(named.value, 0).size());
  }
  std::ranges::sort(widths);
  std::size_t left = widths.size();
  for (const std::size_t own : widths) {
    if (own > width / left) return std::max(width / left, kLeast);
    width -= own;
    --left;
  }
  return SIZE_MAX;
}

}  // namespace

std::string value_text(const Value& value, std::size_t width) {
  switch (value.type) {
    case Value::Type::kUnknown:
      return "?";
    case Value::Type::kSigned:
      return number_text(
          {format::NumberType::kSigned, format::zigzag(static_cast<std::int64_t>(value.bits))});
    case Value::Type::kUnsigned:
      return with_commas(value.bits);
    case Value::Type::kFloat:
      return fmt::format("{}", format::double_from_bits(value.bits));
    case Value::Type::kBoolean:
      return value.bits ? "true" : "false";
    case Value::Type::kCharacter:
      return fmt::format("'{}'", escaped(std::string(1, static_cast<char>(value.bits)), '\''));
    case Value::Type::kEnumerator:
      return printable(value.text);
    case Value::Type::kText:
      return text_in_quotes(value, width);
    case Value::Type::kPointer:
    case Value::Type::kNull:
      break;
  }
  return value.bits ? fmt::format("{:#x}", value.bits) : "null";
}

std::string values_text(const callgraph::FunctionTable& names, std::span<const NamedValue> values,
                        std::size_t width) {
  if (width != SIZE_MAX) width = width_of_each_text(names, values, width);
  std::string text;
  for (const NamedValue& named : values)
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", printable(names[named.name].name),
                        value_text(named.value, width));
  return text;
}

std::string results_text(const callgraph::FunctionTable& names, std::span<const NamedValue> values,
                         std::size_t width) {
  const bool is_lone = values.size() == 1 && names[values[0].name].name == "result";
  return is_lone ? value_text(values[0].value, width) : values_text(names, values, width);
}

std::string call_text(const std::string& label, const std::string& arguments) {
  const bool is_complete = arguments.empty() && label.find_first_of("([") != std::string::npos;
  return is_complete ? label : fmt::format("{}({})", label, arguments);
}

}  // namespace ticktree::report
