#include "symbolizer/names/rust.h"

#ifndef TICKTREE_HAVE_LIBIBERTY

std::optional<ticktree::symbolizer::Name> ticktree::symbolizer::demangle_rust(
    std::string_view /*symbol*/) {
  return std::nullopt;
}

#else

#include <algorithm>
#include <string>

#include "symbolizer/names/libiberty.h"
#include "symbolizer/names/names.h"

namespace ticktree::symbolizer {
namespace {

// "<T>", "<T as Trait>" and "<impl Trait for T>" give "T".
std::string_view type_in(std::string_view group) {
  group = group.substr(1, group.size() - 2);
  const bool is_impl = group.starts_with("impl ");
  const std::string_view separator = is_impl ? " for " : " as ";
  for (std::size_t at = 0; at < group.size(); at = token_end(group, at)) {
    if (group.substr(at).starts_with(separator))
      return is_impl ? group.substr(at + separator.size()) : group.substr(0, at);
  }
  return is_impl ? group.substr(std::string_view("impl ").size()) : group;
}

std::string plain_path(std::string_view text) {
  std::string path;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    end = token_end(text, at);
    const std::string_view token = text.substr(at, end - at);
    const bool is_group = token.size() > 2 && token.starts_with('<');
    path += is_group && (at == 0 || token.starts_with("<impl ")) ? type_in(token) : token;
  }
  replace_all(path, "::<", "<");
  return path;
}

}  // namespace

std::optional<Name> demangle_rust(std::string_view symbol) {
  const bool is_legacy = symbol.starts_with("_ZN");
  if (!is_legacy && !symbol.starts_with("_R")) return std::nullopt;
  // A legacy symbol ends in "17h", 16 digits of a hash and "E". It has dots of its own before that.
  constexpr std::size_t kHashDigits = 16;
  symbol = symbol.substr(0, is_legacy ? symbol.find(".llvm.") : symbol.find('.'));
  const std::size_t hash = symbol.size() - std::min(symbol.size(), kHashDigits + 4);
  if (is_legacy && !symbol.substr(hash).starts_with("17h")) return std::nullopt;
  std::string text;
  if (!run_demangler(rust_demangle_callback, std::string(symbol), 0, text)) return std::nullopt;
  Name name = {plain_path(text), text};
  // Only the hash tells apart the instances of a generic function.
  if (is_legacy) name.signature.append(" [").append(symbol.substr(hash + 3, 8)).append("]");
  return name;
}

}  // namespace ticktree::symbolizer

#endif
