#include "callgraph/rules/pattern.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>
#include <utility>

#include "callgraph/rules/config_text.h"
#include "symbolizer/names/names.h"
#include "trace/format/glob.h"

namespace ticktree::callgraph {
namespace {

using symbolizer::replace_all;

constexpr auto kNone = std::string::npos;

bool is_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
}

std::string without_spaces(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool parts_words =
        !result.empty() && is_word(result.back()) && i + 1 < text.size() && is_word(text[i + 1]);
    if (text[i] != ' ' || parts_words) result += text[i];
  }
  return result;
}

// Without the spaces and inline namespaces that people and demanglers disagree about.
std::string canonical(std::string_view text) {
  std::string result = without_spaces(text);
  // The star of `operator*` is no glob.
  for (const std::string_view name : {"operator*", "operator->*"}) {
    for (std::size_t at = 0; (at = result.find(name, at)) != kNone; at += name.size()) {
      if (at == 0 || result[at - 1] == ':') result[at + name.size() - 1] = '\1';
    }
  }
  if (result.find("::") == kNone) return result;
  for (const std::string_view hidden : {"(anonymous namespace)::", "__cxx11::", "__1::"})
    replace_all(result, hidden, "");
  replace_all(result, "basic_string<char,std::char_traits<char>,std::allocator<char>>", "string ");
  replace_all(result, "basic_string_view<char,std::char_traits<char>>", "string_view ");
  return without_spaces(result);
}

// "const T&" and "T const&" are one type, so only the presence of const is compared.
std::string canonical_parameters(std::string_view text) {
  std::string result;
  std::string parameter;
  int depth = 0;
  for (const char letter : canonical(text)) {
    depth += (letter == '<' || letter == '(') - (letter == '>' || letter == ')');
    if (depth > 1 || (depth == 1 && letter != ',') || (depth == 0 && letter != ')')) {
      parameter += letter;
      continue;
    }
    const bool is_const = parameter.find("const") != kNone;
    replace_all(parameter, "const", "");
    replace_all(parameter, "unsigned int", "unsigned");
    replace_all(parameter, " ", "");
    result += parameter + (is_const ? "!" : "") + letter;
    parameter.clear();
  }
  return result + parameter;
}

// Where the last parenthesis at the top level opens, if only qualifiers follow it.
std::size_t parameters_start(std::string_view text) {
  const std::size_t close = text.rfind(')');
  if (close == kNone || text.find_first_of(":}*", close) != kNone) return kNone;
  int depth = 0;
  for (std::size_t i = close + 1; i--;) {
    depth += (text[i] == ')') - (text[i] == '(');
    if (depth == 0) return i ? i : kNone;
  }
  return kNone;
}

// A glob with no slash is for the file's own name; one with a slash, for the end of its path.
bool matches_path(const std::string& glob, std::string path) {
  std::ranges::replace(path, '\\', '/');
  return !path.empty() && (matches_glob(glob, path) || matches_glob("*/" + glob, path));
}

std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j)
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != right[j - 1])}));
  }
  return row.back();
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind(':') + 1); }

}  // namespace

bool matches_glob(std::string_view pattern, std::string_view text) {
  return format::matches_glob({pattern.data(), pattern.size()}, {text.data(), text.size()});
}

Pattern::Pattern(std::string_view text) : text_(unquoted(trimmed(text))) {
  for (const auto& [prefix, scope] :
       {std::pair("file:", Scope::kFile), std::pair("module:", Scope::kModule)}) {
    const std::size_t size = std::string_view(prefix).size();
    if (lower_case(text_.substr(0, size)) != prefix || text_[size] == ':') continue;
    scope_ = scope;
    glob_ = unquoted(trimmed(std::string_view(text_).substr(size)));
    std::ranges::replace(glob_, '\\', '/');
    return;
  }
  const std::string_view name = std::string_view(text_).substr(text_.starts_with("::") ? 2 : 0);
  const std::size_t start = parameters_start(name);
  whole_ = canonical(name);
  glob_ = canonical(name.substr(0, start));
  is_in_any_scope_ =
      !text_.starts_with("::") && symbolizer::without_template_arguments(glob_).find("::") != kNone;
  if (start != kNone) parameters_ = canonical_parameters(name.substr(start));
  if (parameters_.starts_with("()")) parameters_.clear();
  if (parameters_.starts_with("(void)")) parameters_.erase(1, 4);
}

Pattern Pattern::anchored() const {
  Pattern copy = *this;
  copy.is_in_any_scope_ = false;
  return copy;
}

// Tries the name, and then each tail of it that lacks some outer scopes.
bool Pattern::matches_glob_of(const std::string& glob, const std::string& name) const {
  if (matches_glob(glob, name)) return true;
  if (!is_in_any_scope_ || glob.starts_with('*')) return false;
  for (std::size_t at = 0; at < name.size(); at = symbolizer::token_end(name, at)) {
    if (name.compare(at, 2, "::") == 0 && matches_glob(glob, std::string_view(name).substr(at + 2)))
      return true;
  }
  return false;
}

bool Pattern::matches_name(std::string_view name, const std::string& signature) const {
  const std::string full = canonical(name);
  const std::string plain =
      full.find('<') == kNone ? full : canonical(symbolizer::without_template_arguments(name));
  if (parameters_.empty() && whole_ != glob_ && whole_.ends_with("operator()"))
    return matches_glob_of(whole_, full) || matches_glob_of(whole_, plain);
  // A glob must not reach into template arguments that it does not mention.
  if (!matches_glob_of(glob_, plain) && (glob_.find('<') == kNone || !matches_glob_of(glob_, full)))
    return false;
  const std::size_t start = parameters_start(signature);
  // A C function's types are not in its name, and it has no overloads.
  if (parameters_.empty() || start == kNone) return true;
  return canonical_parameters(std::string_view(signature).substr(start)).starts_with(parameters_);
}

bool Pattern::matches(const Function& function) const {
  if (scope_ == Scope::kFile) return matches_path(glob_, function.file);
  if (scope_ == Scope::kModule) return matches_path(glob_, function.module_path);
  if (function.kind == Kind::kRegion || function.kind == Kind::kWait)
    return format::matches_region({text_.data(), text_.size()},
                                  {function.name.data(), function.name.size()});
  if (function.kind != Kind::kFunction) return false;
  // Functions that the linker merged into one answer to each of their names.
  for (std::string_view names = function.name;;) {
    const std::size_t end = names.find(" / ");
    if (matches_name(names.substr(0, end), function.signature)) return true;
    if (end == kNone) return text_ == function.name;
    names.remove_prefix(end + 3);
  }
}

std::string suggest(std::string_view text, const FunctionTable& functions, Kind kind) {
  constexpr std::size_t kLongest = 200;
  std::string wanted = lower_case(text.substr(0, std::min(text.find('('), kLongest)));
  std::erase(wanted, '*');
  std::set<std::pair<std::size_t, std::string>> ranked;
  for (FunctionId id = 0; id < functions.size() && !wanted.empty(); ++id) {
    const Function& function = functions[id];
    if ((function.kind == Kind::kRegion ? Kind::kFunction : function.kind) != kind) continue;
    std::string name = symbolizer::without_template_arguments(function.name);
    replace_all(name, "(anonymous namespace)::", "");
    const std::string lower = lower_case(name.substr(0, kLongest));
    std::size_t distance =
        2 * edit_distance(last_part(wanted), last_part(lower)) + (wanted != lower);
    if (wanted.size() > 2 && lower.find(wanted) != kNone)
      distance = std::min<std::size_t>(distance, 4);
    if (distance > 3 + 2 * (last_part(wanted).size() / 4)) continue;
    // With parameters given, it may be they that are wrong.
    const bool shows_types = distance == 0 && text.find('(') != kNone;
    ranked.emplace(distance + 2 * std::size_t{function.is_standard},
                   shows_types ? function.signature : name);
    if (ranked.size() > 3) ranked.erase(std::prev(ranked.end()));
  }
  std::string question;
  std::size_t left = ranked.size();
  for (const auto& [distance, name] : ranked) {
    question += question.empty() ? "Did you mean " : left == 1 ? " or " : ", ";
    question += name + (--left ? "" : "?");
  }
  return question;
}

}  // namespace ticktree::callgraph
