#include "trace/layout.h"

#include <algorithm>

#include "trace/format/payload.h"

namespace ticktree::trace {

std::string encode_layout(const Layout& layout) {
  std::string bytes;
  format::FieldWriter out([&bytes](std::uint8_t byte) { bytes += static_cast<char>(byte); });
  out.number(layout.size());
  for (const LayoutItem& item : layout) {
    out.text({item.name.data(), item.name.size()});
    out.numbers(item.type, item.size, item.is_handle, item.enumerators.size());
    for (const auto& [value, name] : item.enumerators) {
      out.number(value);
      out.text({name.data(), name.size()});
    }
  }
  return bytes;
}

Layout decode_layout(std::string_view bytes) {
  constexpr auto kTypes = static_cast<std::uint64_t>(ItemType::kText) + 1;
  format::FieldReader in(bytes.data(), bytes.size());
  const auto read_name = [&in] {
    const format::Text text = in.text();
    return std::string(text.data, text.size);
  };
  Layout layout(std::min(in.count(), format::kMaxItems));
  for (LayoutItem& item : layout) {
    item.name = read_name();
    item.type = static_cast<ItemType>(in.number() % kTypes);
    item.size = std::clamp(in.number32(), 1U, 8U);
    item.is_handle = in.number() != 0;
    for (std::size_t left = in.count(); left; --left) {
      const std::uint64_t value = in.number();
      item.enumerators[value] = read_name();
    }
  }
  return in.ok() ? layout : Layout();
}

}  // namespace ticktree::trace
