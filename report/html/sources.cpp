#include "report/html/sources.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "report/style/source_file.h"

namespace ticktree::report {
namespace {

constexpr std::uint32_t kMostLines = 5000;  // Of one function.
constexpr std::uint32_t kLongestHead = 40;  // Lines before its first brace.
constexpr std::size_t kLongestLine = 500;

// Follows brackets through C and C++, outside comments and literals.
class BodyScanner {
 public:
  void scan(std::string_view line) {
    if (const std::size_t hash = line.find_first_not_of(" \t");
        hash != line.npos && line[hash] == '#') {
      return directive(line.substr(std::min(line.find_first_not_of("# \t"), line.size())));
    }
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string_view rest = line.substr(i);
      const char c = line[i];
      if (in_comment_ || rest.starts_with("/*")) {
        if (rest.starts_with(in_comment_ ? "*/" : "/*")) {
          in_comment_ = !in_comment_;
          ++i;
        }
      } else if (rest.starts_with("//")) {
        return;
      } else if (c == '"' ||
                 (c == '\'' && !(i && std::isxdigit(static_cast<unsigned char>(line[i - 1]))))) {
        for (++i; i < line.size() && line[i] != c; ++i) i += line[i] == '\\';
      } else {
        bracket(c);
      }
    }
  }

  bool has_opened() const { return has_opened_; }
  bool has_closed() const { return has_closed_; }

 private:
  // Each branch of an #if may open the same block.
  void directive(std::string_view word) {
    if (word.starts_with("if")) conditions_.push_back(braces_);
    if (word.starts_with("el") && !conditions_.empty()) braces_ = conditions_.back();
    if (word.starts_with("endif") && !conditions_.empty()) conditions_.pop_back();
  }

  void bracket(char c) {
    if (braces_ == 0) parentheses_ += (c == '(') - (c == ')');
    // A lambda may begin inside a call's parentheses; "x = {}" among parameters ends nothing.
    if (c == '{') has_opened_ = ++braces_ > 0;
    if (c == '}' && --braces_ <= 0 && parentheses_ <= 0) has_closed_ = true;
    if (c == ';' && braces_ == 0 && has_opened_) has_closed_ = true;
    // In a list of initializers, "a{1}, b{2} {" goes on.
    if ((c == ',' || c == '{') && braces_ <= 1 && has_closed_) has_closed_ = false;
  }

  int braces_ = 0;
  int parentheses_ = 0;
  std::vector<int> conditions_;
  bool in_comment_ = false;
  bool has_opened_ = false;
  bool has_closed_ = false;
};

}  // namespace

std::uint32_t last_line_of_body(const std::vector<std::string>& lines, std::uint32_t first) {
  const auto limit = static_cast<std::uint32_t>(
      std::min<std::size_t>(lines.size(), std::size_t{first} + kMostLines));
  BodyScanner scanner;
  for (std::uint32_t line = first; line <= limit; ++line) {
    scanner.scan(lines[line - 1]);
    if (scanner.has_closed()) return line;
    if (!scanner.has_opened() && line - first >= kLongestHead) break;
  }
  return scanner.has_opened() ? limit : first;
}

Sources read_sources(const callgraph::Profile& profile, std::uint64_t recorded_unix_ns) {
  std::map<std::string, std::vector<callgraph::FunctionId>> by_file;
  for (const callgraph::Row& row : profile.rows) {
    const callgraph::Function& function = profile.function(row.function);
    if (function.line && !function.is_system) by_file[function.file].push_back(row.function);
  }
  Sources sources;
  for (const auto& [name, functions] : by_file) {
    const std::filesystem::path path(std::u8string(name.begin(), name.end()));
    const std::vector<std::string> lines = read_lines(path);
    if (lines.empty()) continue;
    Sources::File& file = sources.files[name];
    file.has_changed = is_newer(path, recorded_unix_ns);
    for (const callgraph::FunctionId id : functions) {
      const std::uint32_t first = profile.function(id).line;
      if (first > lines.size()) continue;
      const std::uint32_t last = sources.last_lines[id] = last_line_of_body(lines, first);
      for (std::uint32_t line = first; line <= last; ++line) {
        const std::string& text = lines[line - 1];
        file.lines.try_emplace(
            line, text.size() > kLongestLine ? text.substr(0, kLongestLine) + "..." : text);
      }
    }
  }
  return sources;
}

}  // namespace ticktree::report
