// Turns a symbol into text, with the best demangler at hand, and that text into a Name.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>

#include "symbolizer/names/declaration.h"
#include "symbolizer/names/names.h"
#include "symbolizer/names/rust.h"

#ifdef TICKTREE_HAVE_LIBIBERTY
#include "symbolizer/names/libiberty.h"
#elif __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace ticktree::symbolizer {
namespace {

#ifdef TICKTREE_HAVE_LIBIBERTY

bool expand(const std::string& symbol, std::string& text) {
  constexpr int kOptions = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
  return run_demangler(cplus_demangle_v3_callback, symbol, kOptions, text);
}

#elif __has_include(<cxxabi.h>)

bool expand(const std::string& symbol, std::string& text) {
  const std::unique_ptr<char, decltype(&std::free)> result(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (result) text = result.get();
  return result != nullptr;
}

#else

bool expand(const std::string&, std::string&) { return false; }

#endif

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Takes "5apply" off the front and returns "apply".
std::string_view take_identifier(std::string_view& rest) {
  std::size_t size = 0;
  for (; !rest.empty() && is_digit(rest[0]); rest.remove_prefix(1)) {
    size = std::min(size * 10 + static_cast<std::size_t>(rest[0] - '0'), rest.size());
  }
  const std::string_view identifier = rest.substr(0, size);
  rest.remove_prefix(identifier.size());
  return identifier;
}

// Takes "I...E" off the front. Knows types and literals; an expression may mislead it.
void skip_template_arguments(std::string_view& rest) {
  const auto skip_past = [&](char c) {
    rest.remove_prefix(std::min(rest.find(c), rest.size() - 1) + 1);
  };
  const auto lower_follows = [&] { return rest.size() > 1 && rest[1] >= 'a' && rest[1] <= 'z'; };
  for (int depth = 0; !rest.empty();) {
    const char c = rest[0];
    if (is_digit(c)) {
      take_identifier(rest);
    } else if (c == 'L' && lower_follows()) {
      skip_past('E');
    } else if (c == 'A' || c == 'T' || (c == 'S' && !lower_follows())) {
      skip_past('_');
    } else if (c == 'E' &&
               rest.substr(1, 4).find('_') == rest.find_first_not_of("0123456789", 1) - 1) {
      skip_past('_');  // The end of a lambda's parameters, and its number.
      --depth;
    } else {
      if (std::string_view("INJXFZ").find(c) != std::string_view::npos || rest.starts_with("Ul")) {
        ++depth;
      }
      rest.remove_prefix(1);
      if (c == 'E' && --depth <= 0) return;
    }
  }
}

// For a symbol that no demangler will take: its qualified name, with "<...>" for the arguments.
std::string outline(std::string_view rest) {
  rest.remove_prefix(2);
  const bool nested = rest.starts_with('N');
  rest.remove_prefix(std::min(rest.find_first_not_of("NKVROL"), rest.size()));
  std::string name;
  std::string_view last;
  if (rest.starts_with("St")) {
    name = "std";
    rest.remove_prefix(2);
  }
  while (!rest.empty() && rest[0] != 'E') {
    if (rest[0] == 'I' && !last.empty()) {
      skip_template_arguments(rest);
      name += "<...>";
      continue;
    }
    if (!nested && !last.empty()) break;
    if (rest[0] == 'B' || rest[0] == 'L') {
      const bool is_abi_tag = rest[0] == 'B';
      rest.remove_prefix(1);
      if (is_abi_tag) take_identifier(rest);
      continue;
    }
    if (!name.empty()) name += "::";
    if (is_digit(rest[0])) {
      last = take_identifier(rest);
      name += last.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : last;
      continue;
    }
    if (last.empty()) return {};
    if (rest[0] == 'C' || rest[0] == 'D')
      return name.append(rest[0] == 'D' ? "~" : "").append(last);
    return name.append(rest.starts_with("cl") ? "operator()" : "...");
  }
  return name;
}

// "?lookup@Cache@ns@@QEBAHH@Z" gives "ns::Cache::lookup". Templates and operators give nothing.
std::string microsoft_outline(std::string_view symbol) {
  const bool constructs = symbol.starts_with("??0");
  const bool destroys = symbol.starts_with("??1");
  symbol.remove_prefix(constructs || destroys ? 3 : 1);
  std::string name;
  if (constructs || destroys) {
    name.append(destroys ? "~" : "").append(symbol.substr(0, symbol.find('@')));
  }
  constexpr int kMaxScopes = 64;
  for (int i = 0; i < kMaxScopes && !symbol.starts_with('@'); ++i) {
    const std::size_t end = symbol.find('@');
    if (end == std::string_view::npos || symbol[0] == '?' || is_digit(symbol[0])) return {};
    name.insert(0, std::string(symbol.substr(0, end)).append(name.empty() ? "" : "::"));
    symbol.remove_prefix(end + 1);
  }
  return name;
}

std::uint32_t fingerprint(std::string_view text) {
  std::uint32_t hash = 2166136261U;  // FNV-1a, which is the same on every host.
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return hash;
}

void remove_abi_tags(std::string& text) {
  std::size_t kept = text.find("[abi:");
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '[' && text.compare(at, 5, "[abi:") == 0) {
      at = std::min(text.find(']', at), text.size());
    } else {
      text[kept++] = text[at];
    }
  }
  text.resize(kept);
}

}  // namespace

Name demangle(std::string_view symbol) {
  if (std::optional<Name> rust = demangle_rust(symbol)) return std::move(*rust);
  const std::string bare(without_clone_suffix(symbol));
  std::string text;
  if (bare.starts_with("_Z")) {
    if (expand(bare, text)) {
      remove_abi_tags(text);
      return split_declaration(text);
    }
    text = outline(bare);
  } else if (bare.starts_with('?')) {
    text = microsoft_outline(bare);
  } else if (bare.find('(') != std::string::npos) {
    return split_declaration(bare);  // A PDB's names come demangled.
  }
  if (text.empty()) return {bare, bare};
  return {text, fmt::format("{}(...) [{:08x}]", text, fingerprint(bare))};
}

}  // namespace ticktree::symbolizer
