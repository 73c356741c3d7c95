#include "recorder/options/argument_request.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "callgraph/rules/config_text.h"
#include "trace/error.h"
#include "trace/format/payload.h"

namespace ticktree::recorder {
namespace {

using callgraph::trimmed;

constexpr auto kNowhere = std::string_view::npos;

[[noreturn]] void refuse_request(std::string_view request, const std::string& cause) {
  throw Error(fmt::format("--args '{}': {}", request, cause), Error::kWrongUsage);
}

class ChoiceReader {
 public:
  ChoiceReader(std::string_view text, std::string_view request) : rest_(text), request_(request) {}

  ValueChoice read_choice() {
    ValueChoice choice;
    std::string_view start = rest_;
    choice.parameter = read_name();
    if (take("=")) {
      choice.label = choice.parameter;
      start = rest_;
      choice.parameter = read_name();
    }
    for (;;) {
      if (take("->") || take(".")) {
        choice.steps.emplace_back(read_name());
      } else if (take("[")) {
        choice.steps.emplace_back(read_index());
      } else {
        break;
      }
    }
    if (choice.label.empty()) choice.label = trimmed(start.substr(0, start.size() - rest_.size()));
    if (take(":")) choice.type = read_type();
    if (choice.type == ValueType::kText && take("[")) {
      choice.size_label = read_name();
      if (!take("]")) fail("]");
    }
    require_end();
    return choice;
  }

  ValueType read_type() {
    const std::string word = read_name();
    const auto found = std::ranges::find(kValueTypes, word);
    if (found == kValueTypes.end())
      refuse_request(request_, fmt::format("\"{}\" is no type. The types are {}.", word,
                                           fmt::join(kValueTypes, ", ")));
    return static_cast<ValueType>(found - kValueTypes.begin());
  }

  void require_end() const {
    if (!trimmed(rest_).empty()) fail("a comma");
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    refuse_request(
        request_,
        fmt::format("expected {} {}. Write NAME, 'NAME(key, request->id)' or "
                    "'NAME(_, sql: text) -> int'.",
                    wanted, rest_.empty() ? "at the end" : fmt::format("at \"{}\"", rest_)));
  }

  bool take(std::string_view token) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string read_name() {
    rest_ = trimmed(rest_);
    const auto end = std::ranges::find_if(rest_, [](unsigned char letter) {
      return !std::isalnum(letter) && letter != '_' && letter != '$' && letter < 0x80;
    });
    std::string name(rest_.begin(), end);
    if (name.empty()) fail("a name");
    rest_.remove_prefix(name.size());
    return name;
  }

  std::size_t read_index() {
    constexpr std::size_t kLargestIndex = 1 << 20;
    const std::string digits = read_name();
    const char* const end = digits.data() + digits.size();
    std::size_t index = SIZE_MAX;
    if (std::from_chars(digits.data(), end, index).ptr != end || index > kLargestIndex ||
        !take("]"))
      fail("a number and ]");
    return index;
  }

  std::string_view rest_;
  std::string_view request_;
};

// As in a pattern that picks one overload: "lookup(int, const Key&)".
bool is_list_of_cxx_types(std::string_view list) {
  constexpr std::array<std::string_view, 11> kKeywords = {"void",  "bool",   "char",     "short",
                                                          "int",   "long",   "unsigned", "signed",
                                                          "float", "double", "const"};
  const std::string_view first = list.substr(0, list.find_first_of(" ,"));
  return list.empty() || list.find_first_of("*&<(") != kNowhere || list.find("::") != kNowhere ||
         (std::ranges::count(kKeywords, first) && list.find(':') == kNowhere);
}

}  // namespace

ArgumentRequest::ArgumentRequest(std::string_view typed) : text(trimmed(typed)), pattern(typed) {
  std::string_view rest = text;
  const std::size_t arrow = rest.rfind("->");
  const std::size_t close = rest.rfind(')');
  if (std::ranges::count(rest, '(') != std::ranges::count(rest, ')'))
    refuse_request(text, "its parentheses do not match. Put it in quotes for the shell.");
  if (arrow != kNowhere && (close == kNowhere || arrow > close) &&
      !rest.substr(0, arrow).ends_with("operator")) {
    ChoiceReader reader(rest.substr(arrow + 2), text);
    result = reader.read_type();
    reader.require_end();
    rest = trimmed(rest.substr(0, arrow));
  }
  const std::size_t open = rest.rfind('(');
  if (rest.ends_with(')') && open != kNowhere && !rest.substr(0, open).ends_with("operator")) {
    std::string_view list = trimmed(rest.substr(open + 1, rest.size() - open - 2));
    const bool is_choices =
        list.empty() || (list.find(')') == kNowhere && !is_list_of_cxx_types(list));
    if (is_choices) {
      choices.emplace();
      rest = trimmed(rest.substr(0, open));
    }
    for (std::size_t at = 0; is_choices && !list.empty() && at <= list.size();) {
      const std::size_t end = std::min(list.find(',', at), list.size());
      choices->push_back(ChoiceReader(list.substr(at, end - at), text).read_choice());
      at = end + 1;
    }
  }
  if (rest.empty()) refuse_request(text, "it names no function.");
  pattern = callgraph::Pattern(rest);
  if (!choices) return;
  if (choices->size() > format::kMaxItems)
    refuse_request(text, fmt::format("at most {} values are recorded.", format::kMaxItems));
  for (const ValueChoice& choice : *choices) {
    if (!choice.size_label.empty() &&
        !std::ranges::count(*choices, choice.size_label, &ValueChoice::label))
      refuse_request(text, fmt::format("the size of {} is {}, which has to be in the list too.",
                                       choice.label, choice.size_label));
  }
}

bool ArgumentRequest::is_typed() const {
  if (!choices) return result.has_value();
  return std::ranges::all_of(*choices, [](const ValueChoice& choice) {
    return choice.steps.empty() && (choice.type || choice.is_skipped());
  });
}

}  // namespace ticktree::recorder
