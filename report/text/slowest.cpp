#include "report/text/slowest.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "callgraph/rules/lookup.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

using callgraph::FoundCall;
using callgraph::Nanoseconds;
using callgraph::Profile;

std::string values_text(const Profile& profile, const FoundCall& found) {
  std::string text;
  for (const auto& [name, number] : found.values)
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", profile.function(name).name,
                        number_text(number));
  return text;
}

std::string thread_of(const Profile& profile, const FoundCall& found) {
  return thread_label(found.thread, profile.processes.at(found.thread.process),
                      profile.processes.size() > 1);
}

void write_if_muted(const SlowCalls& slow, const Terminal& terminal, std::ostream& out) {
  if (!slow.untimed_calls) return;
  out << '\n'
      << terminal.warning(wrapped(
             fmt::format("{} was muted: {} were counted and not timed, and a slower one may be "
                         "among them. To time them all, record with --keep-slowest {}.",
                         printable(slow.name), counted(slow.untimed_calls, "call"),
                         shell_word(printable(slow.name) + ":5")),
             terminal.width, 0))
      << '\n';
}

// The upper edge of a bin of the histogram: 1, 2, 5, 10, 20 ns and so on.
Nanoseconds edge(int index) {
  return std::llround(std::pow(10, index / 3)) * (index % 3 == 2 ? 5 : index % 3 + 1);
}

}  // namespace

SlowCalls::SlowCalls(const Job& job, const std::string& function, std::size_t count)
    : name(function), functions(find_functions(job.profile, function)) {
  for (const callgraph::FunctionId id : functions) {
    untimed_calls += job.profile.row_of(id)->untimed_calls;
    const callgraph::Durations& own = job.profile.row_of(id)->durations;
    durations.add(own.buckets(), own.min(), own.max(),
                  static_cast<double>(own.mean()) * static_cast<double>(own.count()));
  }
  if (job.recording.has_timeline())
    calls = callgraph::find_slowest(job.recording, job.query, functions, count);
  has_gaps = std::ranges::any_of(job.profile.processes, [](const callgraph::ProcessInfo& process) {
    return process.timeline_stops_ns || process.mode == format::Mode::kSummary;
  });
}

std::uint64_t SlowCalls::slower_not_kept(std::size_t rank) const {
  constexpr double kBucketError = 1.1;
  if (!has_gaps) return 0;
  const double own = kBucketError * static_cast<double>(at(rank).duration_ns());
  std::uint64_t slower = 0;
  for (const callgraph::Durations::Bucket& bucket : durations.buckets())
    slower += static_cast<double>(bucket.duration) > own ? bucket.count : 0;
  return slower - std::min<std::uint64_t>(slower, rank - 1);
}

const FoundCall& SlowCalls::at(std::size_t rank) const {
  if (calls.empty())
    throw Error(
        fmt::format("the trace keeps no single call of {}. Record with --mode trace, or with "
                    "--keep-slowest {}:5.",
                    name, name));
  if (rank < 1 || rank > calls.size())
    throw Error(fmt::format("the calls of {} are numbered from 1 to {}.", name, calls.size()),
                Error::kWrongUsage);
  return calls[rank - 1];
}

std::string describe(const Profile& profile, const FoundCall& found) {
  return fmt::format("on {} at {}{}{}", thread_of(profile, found),
                     time_text(found.call.begin_ns - found.call.earlier_ns),
                     found.values.empty() ? "" : ", with ", values_text(profile, found));
}

void write_caveats(const Job& job, const SlowCalls& slow, std::size_t rank, std::ostream& out) {
  const Terminal& terminal = job.options.terminal;
  if (const callgraph::Call& call = slow.at(rank).call; call.is_resumed)
    out << fmt::format("\nIts first {} are not in the trace, and include the hooks' cost.\n",
                       time_text(call.earlier_ns));
  write_if_muted(slow, terminal, out);
  if (const std::uint64_t slower = slow.slower_not_kept(rank)) {
    out << '\n'
        << terminal.warning(wrapped(
               fmt::format("This is #{} of the calls that were kept in full. The trace lacks {}, "
                           "of up to {}. Record with --keep-slowest {}.",
                           rank, counted(slower, "slower one"), time_text(slow.durations.max()),
                           shell_word(fmt::format("{}:{}", printable(slow.name),
                                                  std::max<std::size_t>(rank, 5)))),
               terminal.width, 0))
        << '\n';
  }
  write_diagnostics(job.profile.diagnostics.losses(
                        {trace::Diagnostic::kTimelineStopped, trace::Diagnostic::kRecentPastOnly}),
                    terminal, out);
}

void write_histogram(const callgraph::Durations& durations, const Terminal& terminal,
                     std::ostream& out) {
  constexpr double kBarWidth = 40;
  constexpr int kLastEdge = 54;
  if (!durations.count()) return;
  std::map<int, std::uint64_t> bins;
  std::uint64_t most = 1;
  for (const callgraph::Durations::Bucket& bucket : durations.buckets()) {
    int index = 0;
    while (index < kLastEdge &&
           edge(index) <= std::clamp(bucket.duration, durations.min(), durations.max()))
      ++index;
    most = std::max(most, bins[index] += bucket.count);
  }
  Table table({{"under"}, {"calls"}, {"", Table::Align::kLeft}});
  for (int index = bins.begin()->first; index <= bins.rbegin()->first; ++index) {
    const std::uint64_t count = bins.contains(index) ? bins.at(index) : 0;
    // A run of empty bins is one line.
    if (!count && !bins.contains(index + 1)) continue;
    std::string bar;
    for (double left = kBarWidth * static_cast<double>(count) / static_cast<double>(most); left > 0;
         left -= 1)
      bar += left >= 0.5 ? "█" : "▏";
    table.add({time_text(edge(index)), with_commas(count), bar});
  }
  table.write(out, terminal);
  out << fmt::format("\n min {}, p50 {}, p90 {}, p99 {}, p99.9 {}, max {}; mean {}\n",
                     time_text(durations.min()), time_text(durations.percentile(0.5)),
                     time_text(durations.percentile(0.9)), time_text(durations.percentile(0.99)),
                     time_text(durations.percentile(0.999)), time_text(durations.max()),
                     time_text(durations.mean()));
}

void write_slowest(const Job& job, const SlowCalls& slow, std::ostream& out) {
  const Terminal& terminal = job.options.terminal;
  out << terminal.bold(fmt::format("{}: {}", printable(slow.name),
                                   counted(slow.durations.count(), "timed call")))
      << "\n\n";
  const bool has_values =
      std::ranges::any_of(slow.calls, [](const FoundCall& found) { return !found.values.empty(); });
  const bool is_one_function = slow.functions.size() == 1;
  const Labels labels(*job.profile.functions, slow.functions,
                      std::max<std::size_t>(terminal.width, 90) - 56);
  Table table({{"#"},
               {"duration"},
               {"at"},
               {is_one_function ? "" : "function", Table::Align::kLeft},
               {"thread", Table::Align::kLeft},
               {has_values ? "values" : "", Table::Align::kLeft},
               {"", Table::Align::kDimLeft}});
  trace::Diagnostics diagnostics = job.profile.diagnostics;
  for (const FoundCall& found : slow.calls) {
    const bool is_open = found.call.end == callgraph::Call::End::kOpen;
    const auto rank = static_cast<std::size_t>(&found - slow.calls.data() + 1);
    const std::uint64_t slower = slow.slower_not_kept(rank);
    table.add({std::to_string(rank), time_text(found.duration_ns()),
               time_text(found.call.begin_ns - found.call.earlier_ns),
               is_one_function ? "" : labels[found.call.function], thread_of(job.profile, found),
               values_text(job.profile, found),
               is_open                 ? "still open"
               : found.call.is_resumed ? "at most; only its end is here"
               : slower                ? counted(slower, "slower call") + " not kept"
                                       : ""});
    const bool is_bounded =
        job.profile.processes[found.thread.process].mode != format::Mode::kTrace;
    if (found.call.is_resumed && is_bounded) diagnostics.add(trace::Diagnostic::kLongerThanRing);
  }
  if (!slow.calls.empty()) table.write(out, terminal), out << '\n';
  write_histogram(slow.durations, terminal, out);
  write_if_muted(slow, terminal, out);
  write_diagnostics(diagnostics, terminal, out);
  const std::string rest = trace_argument(job.options);
  if (slow.calls.empty()) {
    out << "\nThe trace keeps no single call of it. Record with --mode trace or --keep-slowest.\n";
  } else {
    out << fmt::format("\nNext: ticktree why {0}{1} | ticktree calls --slowest {0} --call 1{1}\n",
                       shell_word(slow.name), rest);
  }
}

}  // namespace ticktree::report
