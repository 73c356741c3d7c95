#include "callgraph/replay/payloads.h"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>

namespace ticktree::callgraph {
namespace {

using trace::ItemType;

// By way of its shortest decimal form, so that 0.1F is 0.1.
double widened(float number) { return std::strtod(fmt::format("{}", number).c_str(), nullptr); }

Value read_number(format::PayloadReader& in, const trace::LayoutItem& layout) {
  const format::PayloadReader::Item item = in.next();
  if (item.tag != format::kNumberItem) return {};
  const unsigned spare = 64 - 8 * layout.size;
  const bool is_signed = layout.type == ItemType::kSigned || layout.type == ItemType::kCharacter;
  const std::uint64_t bits =
      is_signed
          ? static_cast<std::uint64_t>(static_cast<std::int64_t>(item.number << spare) >> spare)
          : item.number << spare >> spare;
  if (const auto named = layout.enumerators.find(bits); named != layout.enumerators.end())
    return {Value::Type::kEnumerator, bits, named->second};
  switch (layout.type) {
    case ItemType::kFloat:
      if (layout.size == sizeof(double)) return {Value::Type::kFloat, bits};
      return {
          Value::Type::kFloat,
          format::bits_of_double(widened(std::bit_cast<float>(static_cast<std::uint32_t>(bits))))};
    case ItemType::kBoolean:
      return {Value::Type::kBoolean, bits % 2};
    case ItemType::kCharacter:
      return {Value::Type::kCharacter, bits};
    case ItemType::kPointer:
      return {Value::Type::kPointer, bits};
    default:
      return {is_signed ? Value::Type::kSigned : Value::Type::kUnsigned, bits};
  }
}

}  // namespace

void PayloadDecoder::add_layouts(const trace::Journal& journal, FunctionTable& functions) {
  for (const auto& [id, items] : journal.layouts) {
    NamedLayout& layout = layouts_[id] = {items};
    for (const trace::LayoutItem& item : items)
      layout.names.push_back(functions.intern({.kind = Kind::kValue, .name = item.name}));
  }
}

void PayloadDecoder::decode(format::PayloadWords words, NamedValues& values) const {
  values.clear();
  format::PayloadReader in(words);
  const auto found = layouts_.find(in.id());
  if (found == layouts_.end()) return;
  const NamedLayout& layout = found->second;
  for (std::size_t i = 0; i < layout.items.size(); ++i) {
    const trace::LayoutItem& item = layout.items[i];
    values.push_back({layout.names[i],
                      item.type == ItemType::kText ? read_text(in) : read_number(in, item),
                      item.is_handle});
  }
}

Value read_text(format::PayloadReader& in) {
  const format::PayloadReader::Item item = in.next();
  if (item.tag == format::kNullItem) return {Value::Type::kNull};
  if (item.tag != format::kTextItem && item.tag != format::kCutTextItem) return {};
  return {
      Value::Type::kText, 0, {item.text.data, item.text.size}, item.tag == format::kCutTextItem};
}

}  // namespace ticktree::callgraph
