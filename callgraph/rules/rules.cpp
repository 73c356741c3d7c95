#include "callgraph/rules/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "callgraph/rules/config_text.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

constexpr std::array<std::string_view, 4> kKeywords = {"", "collect", "skip", "hide"};

[[noreturn]] void refuse(const std::string& place, const std::string& reason) {
  throw Error(fmt::format("{}: {}", place, reason), Error::kWrongUsage);
}

}  // namespace

std::string_view keyword_of(Rules::Action action) {
  return kKeywords.at(static_cast<std::size_t>(action));
}

void Rules::parse(std::string_view text, const std::string& source) {
  for (const ConfigLine& line : config_lines(text, source)) {
    const auto keyword = std::find(kKeywords.begin() + 1, kKeywords.end(), line.keyword);
    if (line.keyword == "default") {
      set_default(line.rest, line.place);
    } else if (keyword != kKeywords.end()) {
      add(static_cast<Action>(keyword - kKeywords.begin()), line.rest, line.place);
    } else {
      refuse(line.place,
             fmt::format("\"{:.60}\" is not a rule. Start the line with collect, skip, hide or "
                         "default, or with # for a comment.",
                         line.keyword));
    }
  }
}

void Rules::add(Action action, std::string_view pattern, const std::string& place) {
  Rule rule = {action, Pattern(pattern)};
  if (rule.pattern.text().empty())
    refuse(place, fmt::format("{0} needs a name or a glob, as in `{0} Scene::render`.",
                              keyword_of(action)));
  if (rule.pattern.text().find_first_of("\r\n") != std::string::npos)
    refuse(place, "a pattern is one line. Give one rule for each.");
  rules_.push_back(std::move(rule));
}

void Rules::set_default(std::string_view word, const std::string& place) {
  const std::string value = lower_case(unquoted(trimmed(word)));
  if (value != "on" && value != "off")
    refuse(place, fmt::format("the default is `on` or `off`, not \"{:.60}\".", word));
  default_on_ = value == "on";
}

void Rules::add_variables(const std::function<std::string(const std::string&)>& value_of) {
  if (!value_of("default").empty()) set_default(value_of("default"), "TICKTREE_DEFAULT");
  for (const Action action : {Action::kCollect, Action::kSkip, Action::kHide}) {
    const std::string patterns = value_of(std::string(keyword_of(action)));
    for (std::size_t start = 0; start < patterns.size();) {
      const std::size_t end = std::min(patterns.find_first_of(";\n", start), patterns.size());
      const std::string_view pattern =
          trimmed(std::string_view(patterns).substr(start, end - start));
      if (!pattern.empty()) add(action, pattern, "the environment");
      start = end + 1;
    }
  }
}

bool Rules::starts_off() const {
  const auto first =
      std::ranges::find_if(rules_, [](const Rule& rule) { return rule.action != Action::kHide; });
  return !default_on_.value_or(first == rules_.end() || first->action != Action::kCollect);
}

Rules::Action Rules::collection_of(const Function& function) const {
  const auto last = std::find_if(rules_.rbegin(), rules_.rend(), [&function](const Rule& rule) {
    return rule.action != Action::kHide && rule.pattern.matches(function);
  });
  return last == rules_.rend() ? Action::kNone : last->action;
}

bool Rules::hides(const Function& function) const {
  return std::ranges::any_of(rules_, [&function](const Rule& rule) {
    return rule.action == Action::kHide && rule.pattern.matches(function);
  });
}

std::string Rules::text() const {
  std::string text = default_on_ ? fmt::format("default {}\n", *default_on_ ? "on" : "off") : "";
  for (const Rule& rule : rules_)
    text += fmt::format("{} \"{}\"\n", keyword_of(rule.action), rule.pattern.text());
  return text;
}

}  // namespace ticktree::callgraph
