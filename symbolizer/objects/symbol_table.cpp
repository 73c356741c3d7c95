#include "symbolizer/objects/symbol_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "symbolizer/names/declaration.h"
#include "symbolizer/names/names.h"

namespace ticktree::symbolizer {
namespace {

// Thousands of empty functions may merge into one, and no reader wants all their names.
constexpr std::size_t kMaxMergedNames = 64;

bool is_cpp(std::string_view name) {
  return name.starts_with("_Z") || name.starts_with('?') ||
         name.find('(') != std::string_view::npos || name.find("::") != std::string_view::npos;
}

// Orders the symbols at one address. The lowest is the name that a programmer would use.
auto rank(const Symbol& symbol) {
  const bool cpp = is_cpp(symbol.name);
  return std::tuple(symbol.name.empty(),
                    without_clone_suffix(symbol.name).size() != symbol.name.size(),
                    !cpp && symbol.name.starts_with('_'), symbol.binding == Binding::kLocal,
                    !cpp && symbol.binding == Binding::kWeak, symbol.name);
}

// A symbol table does not say which names are aliases, but their authors follow conventions.
// When in doubt both names are shown, which is never wrong.
bool is_alias(const Symbol& symbol, const Symbol& best) {
  if (symbol.name.empty()) return true;
  if (is_cpp(symbol.name)) return false;  // Variants of a constructor demangle alike.
  if (symbol.binding == Binding::kWeak) return true;
  if (symbol.name.starts_with('_') && !is_cpp(best.name)) return true;
  return symbol.binding == Binding::kLocal && best.binding != Binding::kLocal &&
         symbol.name.find(best.name) != std::string_view::npos;
}

// Every clone is a local symbol, but a mangled name still shows the linkage in the source.
bool is_mangled_as_external(std::string_view name) {
  if (!name.starts_with("_Z") || name.starts_with("_ZZ")) return false;
  for (std::size_t i = 2; i + 1 < name.size(); ++i) {
    if (name[i] == 'L' && name[i + 1] >= '1' && name[i + 1] <= '9') return false;
  }
  return name.find("_GLOBAL__N") == std::string_view::npos &&
         name.find("$_") == std::string_view::npos;
}

// Link-time optimisation numbers the statics that share a name: "step.lto_priv.1".
std::string_view with_lto_number(std::string_view name) {
  constexpr std::string_view kMark = ".lto_priv.";
  const std::size_t base = without_clone_suffix(name).size();
  if (!name.substr(base).starts_with(kMark)) return name.substr(0, base);
  return name.substr(0, name.find('.', base + kMark.size()));
}

}  // namespace

SymbolTable::SymbolTable(std::vector<Symbol> symbols, std::vector<Fragment> fragments)
    : symbols_(std::move(symbols)) {
  std::sort(symbols_.begin(), symbols_.end(), [](const Symbol& a, const Symbol& b) {
    return a.address != b.address ? a.address < b.address : rank(a) < rank(b);
  });
  std::sort(fragments.begin(), fragments.end(),
            [](const Fragment& a, const Fragment& b) { return a.range.begin < b.range.begin; });
  auto fragment = fragments.begin();
  std::uint64_t known_end = 0;
  for (Index first = 0, next = 0; first < symbols_.size(); first = next) {
    const std::uint64_t address = symbols_[first].address;
    std::uint64_t size = 0;
    std::uint64_t bound = 0;
    for (; next < symbols_.size() && symbols_[next].address == address; ++next) {
      std::uint64_t& widest = symbols_[next].size_is_bound ? bound : size;
      widest = std::max(widest, symbols_[next].size);
    }
    if (size != 0) {
      known_end = std::max(known_end, address + size);
    } else if (address < known_end) {
      continue;  // A label inside a function.
    } else {
      size = next < symbols_.size() ? std::min(bound, symbols_[next].address - address) : bound;
      while (fragment != fragments.end() && fragment->range.begin < address) ++fragment;
      if (fragment != fragments.end()) {
        const Range range = fragment->range;
        size = std::min(size, (range.begin == address ? range.end : range.begin) - address);
      }
    }
    by_address_.add({address, address + size}, this->size());
    entries_.push_back({first, next - first, size});
  }
  for (const Fragment& part : fragments) {
    if (part.entry == part.range.begin) continue;
    const auto owner = std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& e) {
      return symbols_[e.first].address < part.entry;
    });
    if (owner == entries_.end() || symbols_[owner->first].address != part.entry) continue;
    by_address_.add(part.range, static_cast<Index>(owner - entries_.begin()));
    if (part.range.begin == part.entry + owner->size) owner->size = part.range.end - part.entry;
  }
  by_address_.sort();
}

std::optional<SymbolTable::Index> SymbolTable::find(std::uint64_t address) const {
  const Index* index = by_address_.find(address);
  return index != nullptr ? std::optional(*index) : std::nullopt;
}

Function SymbolTable::describe(Index index) {
  const Entry& entry = entries_[index];
  Name first = demangle(best(index).name);
  Function function{start(index), entry.size, std::move(first.name), std::move(first.signature)};
  function.is_local = is_local(index);
  function.variant = variant_rank(best(index).name);
  function.clone_suffix = best(index).name.substr(without_clone_suffix(best(index).name).size());
  function.has_local_symbol = best(index).binding == Binding::kLocal;
  if (entry.count == 1) return function;

  std::unordered_set<std::string> names{function.name};
  std::unordered_set<std::string> signatures{function.signature};
  for (const Symbol& symbol : std::span(symbols_).subspan(entry.first + 1, entry.count - 1)) {
    if (is_alias(symbol, best(index))) continue;
    const Name name = demangle(symbol.name);
    if (!signatures.insert(name.signature).second || signatures.size() > kMaxMergedNames) continue;
    function.signature.append(" / ").append(name.signature);
    if (names.insert(name.name).second) function.name.append(" / ").append(name.name);
  }
  if (signatures.size() > kMaxMergedNames) {
    const std::string more = fmt::format(" / {} more", signatures.size() - kMaxMergedNames);
    function.name += more;
    function.signature += more;
  }
  return function;
}

SymbolTable::Index SymbolTable::original_of(Index index) {
  const Symbol& clone = best(index);
  const std::string_view name = with_lto_number(clone.name);
  if (name.size() == clone.name.size()) return index;
  if (originals_.empty()) {
    originals_.reserve(entries_.size());
    for (Index i = 0; i < size(); ++i) originals_.emplace(best(i).name, i);
  }
  Index original = index;
  for (auto [it, end] = originals_.equal_range(name); it != end; ++it) {
    const Symbol& symbol = best(it->second);
    if (symbol.binding != Binding::kLocal) {
      original = it->second;
    } else if (symbol.file == clone.file && symbol.file_repeat == clone.file_repeat) {
      return it->second;
    }
  }
  return original;
}

bool SymbolTable::is_local(Index index) {
  const Symbol& symbol = best(original_of(index));
  const std::string_view name = without_clone_suffix(symbol.name);
  if (name.size() == symbol.name.size()) return symbol.binding == Binding::kLocal;
  if (is_mangled_as_external(name)) return false;
  return symbol.binding == Binding::kLocal || with_lto_number(symbol.name).size() != name.size();
}

std::string SymbolTable::source_hint(Index index) {
  if (!is_local(index)) return {};
  const Symbol& symbol = best(original_of(index));
  const std::string_view numbered = with_lto_number(symbol.name);
  const std::size_t base = without_clone_suffix(symbol.name).size();
  if (numbered.size() > base) return fmt::format("<{}>", numbered.substr(base + 1));
  if (symbol.file_repeat == 0) return std::string(symbol.file);
  return fmt::format("{} ({})", symbol.file, symbol.file_repeat + 1);
}

}  // namespace ticktree::symbolizer
