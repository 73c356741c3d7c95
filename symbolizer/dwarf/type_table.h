// Reads DWARF's types, each once. What a pointer points to is read when it is asked for.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbolizer/dwarf/api.h"
#include "symbolizer/objects/prototype.h"

namespace ticktree::symbolizer::dwarf {

class TypeTable {
 public:
  struct Units {
    std::function<std::string(const Die&)> scope_of;  // "std::__cxx11::"
    std::function<std::vector<const Die*>()> roots;
  };

  explicit TypeTable(Units units) : units_(std::move(units)) {}

  // What the entry's DW_AT_type names: void if it has none.
  const Type& type_of(const Die& owner, int depth = 0);

 private:
  using Key = std::pair<Session*, std::uint64_t>;

  const Type& read(const Die& die, int depth);
  void read_enumeration(const Die& die, Type& type, int depth);
  void read_array(const Die& die, Type& type, int depth);
  void read_record(const Die& die, Type& type, int depth);
  Type::Text text_class_of(const Die& die) const;
  Die definition_of(const Die& declaration);
  void index_definitions(const Die& parent, const std::string& scope, int depth);

  Units units_;
  std::map<Key, Type> types_;
  std::unordered_multimap<std::string, Key> definitions_;  // Of records, by qualified name.
  bool has_definitions_ = false;
};

}  // namespace ticktree::symbolizer::dwarf
