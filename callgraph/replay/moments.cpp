#include "callgraph/replay/moments.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <queue>

#include "callgraph/replay/loaded_process.h"
#include "callgraph/replay/markers.h"
#include "callgraph/replay/threads.h"
#include "callgraph/replay/timeline.h"
#include "callgraph/rules/config_text.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

struct Occurrences {
  std::priority_queue<Nanoseconds> earliest;  // As many as were wanted, with the latest on top.
  std::size_t count = 0;
  Nanoseconds whole_until = INT64_MAX;  // Later ones may be counted in totals alone.
};

Occurrences find_occurrences(Recording& recording, const std::string& name, std::size_t wanted,
                             Nanoseconds not_before) {
  Occurrences found;
  const Query everything;
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    const auto process = LoadedProcess::with_names(recording, everything, index);
    if (!has_timeline(process.process)) continue;
    if (process.info.mode == format::Mode::kSummary) found.whole_until = 0;
    found.whole_until =
        std::min(found.whole_until, process.info.timeline_stops_ns.value_or(INT64_MAX));
    if (!has_markers(process)) continue;
    for (std::uint32_t stream = 0; stream < process.process.streams.size(); ++stream) {
      for_each_marker(process, stream, [&](const trace::TimedMarker& marker) {
        if (process.journal.sites[marker.site].name != name) return;
        ++found.count;
        const Nanoseconds at = process.moment_of(marker.ticks);
        if (at >= not_before) found.earliest.push(at);
        if (found.earliest.size() > wanted) found.earliest.pop();
      });
    }
  }
  return found;
}

[[noreturn]] void refuse_unkept(const std::string& text) {
  throw Error(
      fmt::format("the marker \"{}\" is not in the part of the timeline that was kept whole. Give "
                  "a time, or record with --mode trace and a --max-size that fits.",
                  text));
}

// None if the name does not occur at all.
std::optional<Nanoseconds> find_numbered(Recording& recording, const std::string& name,
                                         std::size_t ordinal) {
  const Occurrences found = find_occurrences(recording, name, ordinal, 0);
  if (!found.count) return std::nullopt;
  if (found.count >= ordinal && found.earliest.top() <= found.whole_until)
    return found.earliest.top();
  if (found.whole_until != INT64_MAX) refuse_unkept(fmt::format("{}#{}", name, ordinal));
  throw Error(fmt::format("the marker \"{}\" occurs only {} time{}.", name, found.count,
                          found.count == 1 ? "" : "s"));
}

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
  if (const auto back = text.starts_with('-') ? parse_duration(text.substr(1)) : std::nullopt)
    return std::max<Nanoseconds>(end_of(recording) - *back, 0);

  std::string name = text;
  std::size_t ordinal = 0;
  if (const std::size_t mark = text.rfind('#'); mark != std::string::npos) {
    const auto [end, error] =
        std::from_chars(text.data() + mark + 1, text.data() + text.size(), ordinal);
    if (end != text.data() + text.size()) ordinal = 0;
    if (ordinal) name.resize(mark);
  }
  if (const auto moment = ordinal ? find_numbered(recording, name, ordinal) : std::nullopt)
    return *moment;

  const Occurrences found = find_occurrences(recording, text, 1, not_before);
  if (!found.earliest.empty()) return found.earliest.top();
  if (found.count) throw Error(fmt::format("the marker \"{}\" does not occur after --from.", text));
  const FunctionTable& functions = *recording.functions;
  for (FunctionId id = 0; id < functions.size(); ++id) {
    if (functions[id].kind == Kind::kMarker && functions[id].name == name) refuse_unkept(text);
  }
  const std::string advice = suggest(name, functions, Kind::kMarker);
  throw Error(
      fmt::format("\"{}\" is neither a marker in the trace nor a time such as 1.5s or 200ms.{}{}",
                  text, advice.empty() ? "" : " ", advice));
}

bool is_earlier_snapshot(Recording& earlier, Recording& later) {
  const auto is_in_later = [&later](const trace::Process& process) {
    return std::ranges::any_of(later.processes, [&](const trace::Process& other) {
      return is_same_process(process, other);
    });
  };
  const auto end = [](Recording& recording) {
    return recording.origin_unix_ns + end_of(recording);
  };
  return std::ranges::any_of(earlier.processes, is_in_later) && end(earlier) < end(later);
}

void start_after(std::shared_ptr<Recording> earlier, const Recording& later, Query& query) {
  earlier->origin_unix_ns = later.origin_unix_ns;
  query.from_ns = end_of(*earlier) + 1;
  query.earlier = std::move(earlier);
}

}  // namespace ticktree::callgraph
