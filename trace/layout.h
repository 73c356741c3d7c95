// What the items in a call's payload are: their names and types. `ticktree run` writes layouts into
// the plan, and the runtime copies those that it uses to the journal.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ticktree::trace {

enum class ItemType { kSigned, kUnsigned, kFloat, kBoolean, kCharacter, kPointer, kText };

struct LayoutItem {
  std::string name;
  ItemType type = ItemType::kSigned;
  unsigned size = 8;       // Of a number, in bytes.
  bool is_handle = false;  // A pointer that the call hands out, and that later calls are given.
  std::map<std::uint64_t, std::string> enumerators;  // By value, extended to 64 bits.

  bool operator==(const LayoutItem&) const = default;
};

using Layout = std::vector<LayoutItem>;

std::string encode_layout(const Layout& layout);
Layout decode_layout(std::string_view bytes);  // Empty if they are damaged.

}  // namespace ticktree::trace
