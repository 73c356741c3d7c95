#include "viewer/call_values.h"

#include <algorithm>

#include "report/html/span_values.h"

namespace ticktree::viewer {
namespace {

using callgraph::Nanoseconds;

constexpr std::uint64_t kMostCallsRead = 1'000'000;  // For one tooltip.

struct CallValuesFinder : report::SpanValues {
  CallValuesFinder(const callgraph::FunctionTable& names, std::uint32_t wanted_depth,
                   Nanoseconds wanted_end_ns)
      : SpanValues(names), depth(wanted_depth), end_ns(wanted_end_ns) {}

  void leave(const callgraph::Call& call) override {
    const std::shared_ptr<const std::string> lines = take();
    ++calls_read;
    if (!found && call.depth == depth && call.end_ns >= end_ns) found = lines ? *lines : "";
  }
  bool has_seen_enough() const override { return found || calls_read > kMostCallsRead; }

  std::uint32_t depth;
  Nanoseconds end_ns;
  std::uint64_t calls_read = 0;
  std::optional<std::string> found;
};

}  // namespace

std::string values_of_call(const OpenTrace& trace, const OutlinedThread& thread,
                           std::uint32_t depth, Nanoseconds begin_ns, Nanoseconds end_ns) {
  const callgraph::LoadedProcess& process = *thread.process;
  if (!process.shows_data()) return {};
  const auto read_from = [&](Nanoseconds from_ns) {
    const callgraph::TickRange window = thread.ticks_of(from_ns, end_ns + 1);
    callgraph::StreamReader reader(process.process, thread.info.stream);
    reader.seek(window.from);
    // Moments are rounded, so a call is known by its being open just before its end.
    CallValuesFinder finder(*trace.recording.functions, depth,
                            std::max(end_ns - 1, std::min(begin_ns + 1, end_ns)));
    callgraph::CallFeed(process, thread.info.stream, finder, window).drain(reader);
    return finder.found;
  };
  if (const std::optional<std::string> whole = read_from(begin_ns)) return *whole;
  // Every chunk restates the arguments, so the end of a very long call has all but its texts.
  const std::string lines = read_from(std::max(begin_ns, end_ns - 1000)).value_or("");
  if (!process.journal.properties.contains("texts")) return lines;
  return lines + (lines.empty() ? "" : "\n") + "It is too long to search for logged text here.";
}

}  // namespace ticktree::viewer
