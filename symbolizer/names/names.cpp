#include "symbolizer/names/names.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "symbolizer/names/declaration.h"
#include "symbolizer/names/unicode.h"

namespace ticktree::symbolizer {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr std::string_view kMergedSeparator = " / ";

bool is_template_arguments(std::string_view token) {
  return token.starts_with('<') && !token.starts_with("<lambda_");  // Microsoft's lambdas.
}

// Keeps `depth` levels of template arguments, and drops allocators, which are nearly all alike.
void append_trimmed(std::string_view text, int depth, int nesting, std::string& out) {
  constexpr int kMaxNesting = 16;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    constexpr std::string_view kAllocator = ", std::allocator";
    if (text.substr(at).starts_with(kAllocator) && text.substr(at + kAllocator.size(), 1) == "<") {
      end = token_end(text, at + kAllocator.size());
      continue;
    }
    end = token_end(text, at);
    const std::string_view token = text.substr(at, end - at);
    const bool is_arguments = is_template_arguments(token);
    const bool is_group = is_arguments || token[0] == '(' || token[0] == '{';
    if (!is_group || token.size() < 2 || nesting > kMaxNesting) {
      out += token;
      continue;
    }
    if (is_arguments && depth == 0) {
      if (out.ends_with("< ")) out.pop_back();  // "operator< <int>"
      continue;
    }
    out += token.front();
    append_trimmed(token.substr(1, token.size() - 2), depth - (is_arguments ? 1 : 0), nesting + 1,
                   out);
    if (is_arguments && out.ends_with(' ')) out.pop_back();
    out += token.back();
  }
}

std::string trimmed(std::string_view text, int depth) {
  std::string out;
  append_trimmed(text, depth, 0, out);
  return out;
}

// Spells names as programmers write them.
std::string familiar(std::string text) {
  replace_all(text, "std::__cxx11::", "std::");
  replace_all(text, "std::__1::", "std::");
  replace_all(text, "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
              "std::string");
  replace_all(text, "std::basic_string_view<char, std::char_traits<char> >", "std::string_view");
  replace_all(text, "(anonymous namespace)::", "");
  replace_all(text, "`anonymous namespace'::", "");
  return text;
}

// "{lambda(int)#2}" gives "{lambda#2}".
std::string without_lambda_parameters(std::string_view name) {
  std::string out;
  for (std::size_t at = 0, end = 0; at < name.size(); at = end) {
    end = token_end(name, at);
    std::string_view token = name.substr(at, end - at);
    if (token.starts_with("{lambda(") && token.find('#') != std::string_view::npos) {
      out += "{lambda";
      token.remove_prefix(token.rfind('#'));
    }
    out += token;
  }
  return out;
}

// Outer scopes go first, then the end.
std::string fit(std::string_view label, std::size_t width) {
  std::size_t left = columns_of(label);
  if (left <= width) return std::string(label);
  if (width <= 2 * kEllipsis.size()) return std::string(first_columns(label, width));
  std::size_t start = 0;
  const std::size_t first_name_end = std::min(label.find(kMergedSeparator), label.size());
  for (std::size_t at = 0; at < first_name_end; at = token_end(label, at)) {
    if (label.substr(at).starts_with("operator ")) break;
    if (!label.substr(at).starts_with("::")) continue;
    left -= columns_of(label.substr(start, at + 2 - start));
    start = at + 2;
    if (left + kEllipsis.size() <= width) return std::string(kEllipsis).append(label.substr(start));
  }
  if (left <= width) return std::string(label.substr(start));
  return std::string(first_columns(label.substr(start), width - kEllipsis.size()))
      .append(kEllipsis);
}

// "ns::InternalKeyComparator::Compare" gives "InternalKey...::Compare": `fit` would drop the class,
// which may be all that tells the function from another.
std::string with_clipped_class(std::string_view label, std::size_t width) {
  std::string_view scope;
  std::size_t start = 0;
  for (std::size_t at = 0; at < label.size(); at = token_end(label, at)) {
    if (label.substr(at).starts_with("operator ")) break;
    if (!label.substr(at).starts_with("::")) continue;
    scope = label.substr(start, at - start);
    start = at + 2;
  }
  const std::string tail = std::string("...::").append(label.substr(start));
  if (columns_of(tail) >= width || columns_of(scope) + columns_of(tail) <= width)
    return fit(label, width);
  return std::string(first_columns(scope, width - columns_of(tail))).append(tail);
}

// "ns::f(std::string, ns::Key)" gives "ns::f(string, Key)".
std::string without_inner_scopes(std::string_view label) {
  std::string out;
  for (std::size_t at = 0, end = 0; at < label.size(); at = end) {
    end = token_end(label, at);
    const std::string_view token = label.substr(at, end - at);
    std::size_t word = out.size();
    for (std::size_t i = 0; i < token.size(); ++i) {
      if (token.substr(i).starts_with("::") && word < out.size()) {
        out.resize(word);
        ++i;
        continue;
      }
      out += token[i];
      if (std::string_view("<>(){}, *&:").find(token[i]) != std::string_view::npos) {
        word = out.size();
      }
    }
  }
  return out;
}

// Each level says more than the one before, or says something else.
constexpr int kLevels = 6;
std::string label_at(const Name& name, int level) {
  switch (level) {
    case 0:
      return without_lambda_parameters(trimmed(familiar(name.name), 0));
    case 1:
      return without_inner_scopes(without_lambda_parameters(trimmed(familiar(name.name), 1)));
    case 2:
      return without_inner_scopes(without_lambda_parameters(trimmed(familiar(name.signature), 0)));
    case 3:
      return without_inner_scopes(trimmed(familiar(name.signature), 2));
    case 4:
      return trimmed(familiar(name.signature), 3);
    default:
      return name.signature;
  }
}

bool is_end_of(std::string_view label, std::string_view plain) {
  if (label.starts_with(kEllipsis)) label.remove_prefix(kEllipsis.size());
  return plain.ends_with(label);
}

bool is_one_standard_name(std::string_view name) {
  for (const std::string_view prefix :
       {"std::", "__gnu_cxx::", "__gnu_debug::", "__gnu_pbds::", "__gnu_parallel::", "__cxxabiv1::",
        "__pstl::", "stdext::", "__gthread_", "__cxa_", "__std_"}) {
    if (name.starts_with(prefix)) return true;
  }
  return false;
}

}  // namespace

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) return;
  std::string out;
  std::size_t copied = 0;
  for (; at != std::string::npos; at = text.find(from, copied)) {
    out.append(text, copied, at - copied).append(to);
    copied = at + from.size();
  }
  text = std::move(out.append(text, copied));
}

std::string without_template_arguments(std::string_view name) { return trimmed(name, 0); }

bool is_standard_library(std::string_view name) {
  // Merged with one of the user's functions, it is the user's.
  for (std::size_t end = name.find(kMergedSeparator); end != std::string_view::npos;
       end = name.find(kMergedSeparator)) {
    if (!is_one_standard_name(name)) return false;
    name.remove_prefix(end + kMergedSeparator.size());
  }
  return is_one_standard_name(name);
}

bool is_system_path(std::string_view path) {
  constexpr std::array<std::string_view, 4> kFolders = {"/usr/include/", "/usr/lib", "/lib/",
                                                        "/lib64/"};
  return std::ranges::any_of(kFolders,
                             [path](std::string_view folder) { return path.starts_with(folder); });
}

std::vector<std::string> shorten(const std::vector<Name>& names, std::size_t width) {
  std::vector<std::string> labels(names.size());
  std::unordered_map<std::string_view, std::size_t> first_with;
  std::vector<std::size_t> pending;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (first_with.emplace(names[i].signature, i).second) pending.push_back(i);
  }

  // A label that once stood for two functions is never given to one of them.
  std::unordered_map<std::string, std::size_t> uses;
  for (int level = 0; level < kLevels; ++level) {
    for (const std::size_t i : pending) {
      std::string label = fit(label_at(names[i], level), width);
      // If all that it adds had to be cut, it would be unique only by saying less.
      if (level == 0 || !is_end_of(label, label_at(names[i], 0))) labels[i] = std::move(label);
      ++uses[labels[i]];
    }
    std::erase_if(pending, [&](std::size_t i) { return uses[labels[i]] == 1; });
  }

  for (const std::size_t i : pending) {
    labels[i] = with_clipped_class(label_at(names[i], 0), width);
    ++uses[labels[i]];
  }
  std::erase_if(pending, [&](std::size_t i) { return uses[labels[i]] == 1; });

  // What differs does not fit, so number them, in an order that the input's does not affect.
  std::sort(pending.begin(), pending.end(),
            [&](std::size_t a, std::size_t b) { return names[a].signature < names[b].signature; });
  std::unordered_map<std::string, std::size_t> numbers;
  for (const std::size_t i : pending) {
    const std::string plain = label_at(names[i], 0);
    std::size_t& number = numbers[fit(plain, width)];
    std::string suffix;
    do {
      suffix = " #" + std::to_string(++number);
      labels[i] = suffix.size() < width ? fit(plain, width - suffix.size()) + suffix
                                        : suffix.substr(suffix.size() - width);
    } while (uses[labels[i]]++ != 0 && suffix.size() <= width + 2);
  }

  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t first = first_with[names[i].signature];
    if (first != i) labels[i] = labels[first];
  }
  return labels;
}

}  // namespace ticktree::symbolizer
