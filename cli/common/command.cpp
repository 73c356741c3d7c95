#include "cli/common/command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "callgraph/rules/config_text.h"
#include "trace/error.h"

namespace ticktree::cli {

namespace {

[[noreturn]] void refuse(const std::string& names, const std::string& wanted,
                         const std::string& value) {
  throw Error(
      fmt::format("{} takes {}, not \"{}\".", names.substr(names.rfind(',') + 1), wanted, value),
      Error::kWrongUsage);
}

template <typename T>
bool parse_whole(std::string_view text, T& target) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), target);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

Option& Options::add(Option option) {
  option.group = group;
  return all.emplace_back(std::move(option));
}

Option& Options::flag(std::string names, bool& target, std::string help) {
  return add({std::move(names), "", std::move(help),
              [&target](const std::string& /*value*/) { target = true; }});
}

Option& Options::text(std::string names, std::string value_name, std::string& target,
                      std::string help) {
  return add({std::move(names), std::move(value_name), std::move(help),
              [&target](const std::string& value) { target = value; }});
}

Option& Options::choice(std::string names, std::vector<std::string> choices, std::string& target,
                        std::string help) {
  const auto take = [&target, names, choices](const std::string& value) {
    target = callgraph::lower_case(value);
    if (std::ranges::find(choices, target) == choices.end())
      refuse(names, fmt::format("one of {}", fmt::join(choices, ", ")), value);
  };
  std::string value_name = fmt::format("{}", fmt::join(choices, "|"));
  if (value_name.size() > 24) {
    help += fmt::format(": {}", fmt::join(choices, ", "));
    value_name = "WORD";
  }
  return add({std::move(names), std::move(value_name), std::move(help), take, std::move(choices)});
}

Option& Options::count(std::string names, std::size_t& target, std::string help) {
  const auto take = [&target, names](const std::string& value) {
    if (!parse_whole(value, target)) refuse(names, "a whole number", value);
  };
  return add({std::move(names), "N", std::move(help), take});
}

Option& Options::ordinal(std::string names, std::size_t& target, std::string help) {
  const auto take = [&target, names](const std::string& value) {
    if (!parse_whole(value, target) || target == 0 || target > INT32_MAX)
      refuse(names, "a number from 1 to 2,147,483,647", value);
  };
  return add({std::move(names), "N", std::move(help), take});
}

Option& Options::percent(std::string names, double& target, std::string help) {
  const auto take = [&target, names](const std::string& value) {
    const bool parses =
        parse_whole(std::string_view(value).substr(0, value.size() - value.ends_with('%')), target);
    if (!parses || !(target >= 0 && target <= 100))
      refuse(names, "a percentage from 0 to 100", value);
  };
  return add({std::move(names), "PERCENT", std::move(help), take});
}

Option& Options::list(std::string names, std::string value_name, std::vector<std::string>& target,
                      std::string help) {
  Option& option = add({std::move(names), std::move(value_name), std::move(help),
                        [&target](const std::string& value) { target.push_back(value); }});
  option.repeats = true;
  return option;
}

}  // namespace ticktree::cli
