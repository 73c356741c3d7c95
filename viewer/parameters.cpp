#include "viewer/parameters.h"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "trace/error.h"

namespace ticktree::viewer {
namespace {

std::int64_t parse_parameter(const std::string& name, std::string_view text, std::int64_t most) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0 || number > most)
    throw Error(fmt::format("{} takes a whole number from 0 to {}.", name, most),
                Error::kWrongUsage);
  return number;
}

}  // namespace

std::optional<std::int64_t> Parameters::optional(const std::string& name, std::int64_t most) const {
  const auto found = given_.find(name);
  if (found == given_.end()) return std::nullopt;
  return parse_parameter(name, found->second, most);
}

std::int64_t Parameters::required(const std::string& name, std::int64_t most) const {
  if (const auto number = optional(name, most)) return *number;
  throw Error(fmt::format("the request lacks {}.", name), Error::kWrongUsage);
}

std::vector<std::size_t> Parameters::indices(const std::string& name, std::size_t count) const {
  const auto found = given_.find(name);
  std::set<std::size_t> all;
  for (std::string_view rest = found == given_.end() ? std::string_view() : found->second;
       !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find('_'));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    all.insert(static_cast<std::size_t>(
        parse_parameter(name, word, static_cast<std::int64_t>(count) - 1)));
  }
  return {all.begin(), all.end()};
}

}  // namespace ticktree::viewer
