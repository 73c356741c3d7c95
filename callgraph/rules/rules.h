// Collector rules. A rule covers what it names and everything called beneath it, and the innermost
// one wins; of two that name the same function, the later does. `hide` covers only what it names.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgraph/rules/pattern.h"
#include "trace/format/journal.h"

namespace ticktree::callgraph {

class Rules {
 public:
  enum class Action { kNone, kCollect, kSkip, kHide };
  struct Rule {
    Action action;
    Pattern pattern;
  };

  static constexpr std::size_t kMaxBytes = format::kMaxTextBytes;

  // These throw, with the place and the fix, for what they do not understand.
  void parse(std::string_view text, const std::string& source);
  void add(Action action, std::string_view pattern, const std::string& place);
  void set_default(std::string_view word, const std::string& place);
  // From TICKTREE_DEFAULT, _COLLECT, _SKIP and _HIDE, each asked for by its keyword. A semicolon
  // or a line break parts two patterns.
  void add_variables(const std::function<std::string(const std::string&)>& value_of);

  bool empty() const { return rules_.empty() && !default_on_; }
  bool starts_off() const;
  const std::vector<Rule>& rules() const { return rules_; }

  Action collection_of(const Function& function) const;  // kNone, kCollect or kSkip.
  bool hides(const Function& function) const;

  std::string text() const;  // Parses back to the same rules.

 private:
  std::vector<Rule> rules_;
  std::optional<bool> default_on_;
};

std::string_view keyword_of(Rules::Action action);

}  // namespace ticktree::callgraph
