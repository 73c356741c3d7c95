#include "symbolizer/names/declaration.h"

#include <algorithm>
#include <array>
#include <string>

namespace ticktree::symbolizer {
namespace {

constexpr std::string_view kOperator = "operator";
constexpr std::string_view kAnonymous = "(anonymous namespace)";

bool is_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

std::size_t word_end(std::string_view text, std::size_t at) {
  const std::size_t begin = at;
  while (at < text.size() && is_word(text[at])) ++at;
  if (text.substr(begin, at - begin) != kOperator) return at;
  // Longest first.
  static constexpr std::array<std::string_view, 25> kSymbols = {
      " new[]", " delete[]", "\"\" ", "<=>", "<<=", ">>=", "->*", "()", "[]",
      "<<",     ">>",        "<=",    ">=",  "->",  "&&",  "&=",  "*=", "<",
      ">",      "&",         "*",     ",",   "/=",  "/",   "\"\""};
  for (const std::string_view symbol : kSymbols) {
    if (text.substr(at).starts_with(symbol)) return at + symbol.size();
  }
  return std::min(text.find_first_not_of("+-=!%^|~", at), text.size());
}

// Angle brackets may be comparisons, so within any other brackets they are not counted.
std::size_t group_end(std::string_view text, std::size_t at) {
  const std::size_t begin = at;
  int angles = 0;
  int others = 0;
  bool after_operand = false;
  do {
    const char c = text[at];
    if (is_word(c)) {
      at = word_end(text, at);
      after_operand = false;
      continue;
    }
    if (c == '(' || c == '[' || c == '{') {
      ++others;
    } else if (c == ')' || c == ']' || c == '}') {
      --others;
    } else if (others == 0 && c == '<') {
      if (!after_operand && (at == begin || !text.substr(at).starts_with("<="))) ++angles;
    } else if (others == 0 && c == '>') {
      if (text[at - 1] != '-' && !text.substr(at).starts_with(">=")) --angles;
    }
    after_operand = c == ')' || c == '}' || (after_operand && c == '<');
    ++at;
  } while (at < text.size() && (angles > 0 || others > 0));
  return at;
}

std::size_t qualifiers_end(std::string_view text, std::size_t at) {
  for (;;) {
    const std::size_t next = text.substr(at).starts_with(' ') ? at + 1 : at;
    if (next >= text.size() || (text[next] != '&' && !is_word(text[next]))) return at;
    const std::size_t end = token_end(text, next);
    const std::string_view word = text.substr(next, end - next);
    if (word != "const" && word != "volatile" && word != "restrict" && word != "&") return at;
    at = end;
  }
}

// What the compiler makes on a function's behalf keeps its description in front.
std::size_t description_size(std::string_view text) {
  for (const std::string_view description :
       {"non-virtual thunk to ", "virtual thunk to ", "covariant return thunk to ",
        "transaction clone for ", "TLS init function for ", "TLS wrapper function for "}) {
    if (text.starts_with(description)) return description.size();
  }
  return 0;
}

}  // namespace

std::size_t token_end(std::string_view text, std::size_t at) {
  const char c = text[at];
  if (is_word(c)) return word_end(text, at);
  if (c == '(' || c == '<' || c == '[' || c == '{') return group_end(text, at);
  if (c != '`') return at + 1;
  for (int depth = 0; at < text.size();) {  // Microsoft quotes `like this'.
    depth += static_cast<int>(text[at] == '`') - static_cast<int>(text[at] == '\'');
    ++at;
    if (depth == 0) break;
  }
  return at;
}

Name split_declaration(std::string_view text) {
  const std::string_view description = text.substr(0, description_size(text));
  text.remove_prefix(description.size());
  std::string name(description);
  std::size_t start = 0;     // Of the name: all before it is the return type.
  bool in_operator = false;  // Its name may hold spaces and brackets: "operator void (*)(int)".
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const char c = text[at];
    const bool opens = c == '(' && !text.substr(at).starts_with(kAnonymous);
    const bool in_return_type = opens && at == start && !in_operator;
    const bool is_decltype = opens && (text.substr(0, at).ends_with("decltype ") ||
                                       text.substr(0, at).ends_with("decltype"));
    if ((in_return_type && !is_decltype) || (!in_operator && (c == ' ' || c == '*' || c == '&'))) {
      start = end = at + 1;
      name.resize(description.size());
      continue;
    }
    end = token_end(text, at);
    const std::string_view token = text.substr(at, end - at);
    const std::string_view rest = text.substr(end);
    if (opens && !is_decltype &&
        !(in_operator && (rest.starts_with('(') || rest.starts_with(" [")))) {
      end = qualifiers_end(text, end);
      if (!text.substr(end).starts_with("::")) {
        return {name, std::string(description).append(text.substr(start, end - start))};
      }
      in_operator = false;  // Those were the parameters of an enclosing function.
      continue;
    }
    if (token.starts_with(kOperator) &&
        (token.size() == kOperator.size() || !is_word(token[kOperator.size()]))) {
      in_operator = true;
    }
    name += token;
  }
  name = std::string(description).append(text);
  return {name, name};
}

std::string_view without_clone_suffix(std::string_view symbol) {
  // Rust's legacy symbols spell "::" as two dots, which no suffix starts with.
  if (symbol.starts_with("_ZN") && symbol.find("..") != std::string_view::npos)
    return symbol.substr(0, symbol.find(".llvm."));
  if (symbol.starts_with("_Z")) return symbol.substr(0, symbol.find('.'));
  for (std::size_t dot = symbol.find('.', 1); dot != std::string_view::npos;
       dot = symbol.find('.', dot + 1)) {
    const std::string_view rest = symbol.substr(dot + 1);
    const std::string_view word = rest.substr(0, rest.find('.'));
    for (const std::string_view clone : {"constprop", "lto_priv", "cold", "isra", "part", "llvm",
                                         "__uniq", "localalias", "clone", "specialized"}) {
      if (word == clone) return symbol.substr(0, dot);
    }
    // gcc numbers nested functions, and clang the statics that meet in link-time optimisation.
    if (!word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos &&
        !symbol.starts_with('.') && !symbol.substr(0, dot).ends_with("_omp_fn")) {
      return symbol.substr(0, dot);
    }
  }
  return symbol;
}

}  // namespace ticktree::symbolizer
