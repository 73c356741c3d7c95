// Turns the words of --from and --to into moments.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <queue>

#include "callgraph/timeline.h"
#include "callgraph/typed_text.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

// Keeps the earliest `wanted` occurrences of one marker.
class MarkerFinder : public TimelineVisitor {
 public:
  MarkerFinder(const FunctionTable& functions, std::string name, std::size_t wanted,
               Nanoseconds not_before)
      : functions_(functions), name_(std::move(name)), wanted_(wanted), not_before_(not_before) {}

  void marker(FunctionId name, std::int32_t /*color*/, Nanoseconds at) override {
    if (functions_[name].name != name_) return;
    ++count;
    if (at < not_before_) return;
    earliest.push(at);
    if (earliest.size() > wanted_) earliest.pop();
  }

  std::priority_queue<Nanoseconds> earliest;
  std::size_t count = 0;

 private:
  const FunctionTable& functions_;
  std::string name_;
  std::size_t wanted_;
  Nanoseconds not_before_;
};

}  // namespace

std::optional<Nanoseconds> parse_duration(std::string_view text) {
  text = trimmed(text);
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc() || !(number >= 0 && number < 1e18)) return std::nullopt;
  const std::string unit =
      lower_case(trimmed(text.substr(static_cast<std::size_t>(end - text.data()))));
  if (unit.empty() && number == 0) return 0;
  for (const auto& [name, scale] :
       std::initializer_list<std::pair<std::string_view, double>>{{"ns", 1},
                                                                  {"us", 1e3},
                                                                  {"µs", 1e3},
                                                                  {"μs", 1e3},
                                                                  {"ms", 1e6},
                                                                  {"s", 1e9},
                                                                  {"min", 60e9},
                                                                  {"h", 3600e9}}) {
    if (unit == name && number * scale < 1e18) return std::llround(number * scale);
  }
  return std::nullopt;
}

Nanoseconds find_moment(Recording& recording, const std::string& text, Nanoseconds not_before) {
  require_timeline(recording);
  if (const auto time = parse_duration(text)) return *time;

  std::string name = text;
  std::size_t ordinal = 0;
  if (const std::size_t mark = text.rfind('#'); mark != std::string::npos) {
    const auto [end, error] =
        std::from_chars(text.data() + mark + 1, text.data() + text.size(), ordinal);
    if (end != text.data() + text.size()) ordinal = 0;
    if (ordinal) name.resize(mark);
  }
  MarkerFinder finder(*recording.functions, name, std::max<std::size_t>(ordinal, 1),
                      ordinal ? 0 : not_before);
  replay(recording, {}, finder);
  if (finder.earliest.size() == std::max<std::size_t>(ordinal, 1)) return finder.earliest.top();
  if (finder.count && ordinal)
    throw Error(fmt::format("the marker \"{}\" occurs only {} time{}.", name, finder.count,
                            finder.count == 1 ? "" : "s"));
  if (finder.count)
    throw Error(fmt::format("the marker \"{}\" does not occur after --from.", name));
  const std::string advice = suggest(name, *recording.functions, Kind::kMarker);
  throw Error(
      fmt::format("\"{}\" is neither a marker in the trace nor a time such as 1.5s or 200ms.{}{}",
                  text, advice.empty() ? "" : " ", advice));
}

}  // namespace ticktree::callgraph
