#include "report/text/slowest.h"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "callgraph/rules/lookup.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/style/value_text.h"
#include "report/text/notes.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

using callgraph::FoundCall;
using callgraph::NamedValue;
using callgraph::NamedValues;
using callgraph::Nanoseconds;
using callgraph::Profile;

constexpr std::size_t kMostValuesShown = 4;

bool is_logged_text(const NamedValue& named) {
  return !named.value.number() || named.value.type == callgraph::Value::Type::kNull;
}

// Its own, the first few that it logged, and any others that were asked about.
std::string data_text(const Profile& profile, const SlowCalls& slow, const FoundCall& found,
                      std::size_t width) {
  NamedValues shown = found.arguments;
  for (const NamedValues* list : {&found.values, &found.context}) {
    for (const NamedValue& named : *list) {
      if ((list == &found.values && shown.size() < found.arguments.size() + kMostValuesShown) ||
          (std::ranges::count(slow.choice.asked_names, named.name) &&
           found.find(named.name) == &named.value))
        shown.push_back(named);
    }
  }
  const std::string text = values_text(*profile.functions, shown, width);
  if (found.results.empty()) return text;
  return text + (text.empty() ? "-> " : " -> ") +
         results_text(*profile.functions, found.results, width / 2);
}

std::string thread_of(const Profile& profile, const FoundCall& found) {
  return thread_label(found.thread, profile.processes.at(found.thread.process),
                      profile.processes.size() > 1);
}

// The upper edge of a bin of the histogram: 1, 2, 5, 10, 20 ns and so on.
Nanoseconds edge(int index) {
  return std::llround(std::pow(10, index / 3)) * (index % 3 == 2 ? 5 : index % 3 + 1);
}

}  // namespace

SlowCalls::SlowCalls(const Job& job, CallQuestion asked)
    : question(std::move(asked)),
      choice{find_functions(job.profile, question.function),
             read_conditions(job.recording, job.query, question.conditions)} {
  for (const callgraph::FunctionId id : choice.functions) {
    untimed_calls += job.profile.row_of(id)->untimed_calls;
    const callgraph::Durations& own = job.profile.row_of(id)->durations;
    durations.add(own.buckets(), own.min(), own.max(),
                  static_cast<double>(own.mean()) * static_cast<double>(own.count()));
  }
  callgraph::SurveyOptions options = {question.count, question.over};
  if (!question.group_by.empty())
    options.group_by = choice.asked_names.emplace_back(
        find_value_name(job.recording, job.query, question.group_by));
  for (const callgraph::NamedCondition& named : choice.conditions)
    choice.asked_names.push_back(named.name);
  if (job.profile.diagnostics.count(trace::Diagnostic::kHoldsData))
    choice.handles = {job.recording, job.query};
  if (job.recording.has_timeline() || !choice.asked_names.empty())
    survey = callgraph::survey_calls(job.recording, job.query, choice, options);
  if (!choice.conditions.empty()) durations = survey.durations;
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

std::string SlowCalls::command_words() const {
  std::string words = shell_word(question.function);
  for (const std::string& condition : question.conditions)
    words += " --where " + shell_word(condition);
  return words;
}

const FoundCall& SlowCalls::at(std::size_t rank) const {
  const std::vector<FoundCall>& calls = survey.slowest;
  const std::string& name = question.function;
  if (calls.empty() && survey.durations.count() + survey.calls_left_out)
    throw Error(fmt::format("no call of {} {}. `ticktree calls --slowest {}` lists them.", name,
                            survey.durations.count() ? "took that long" : "meets the conditions",
                            shell_word(name)));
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
  NamedValues numbers = found.values;
  std::erase_if(numbers, is_logged_text);
  numbers.resize(std::min(numbers.size(), kMostValuesShown));
  return fmt::format("on {} at {}{}{}", thread_of(profile, found),
                     time_text(found.call.begin_ns - found.call.earlier_ns),
                     numbers.empty() ? "" : ", with ", values_text(*profile.functions, numbers));
}

void write_data(const Profile& profile, const FoundCall& found, std::ostream& out) {
  NamedValues shown = found.arguments;
  std::ranges::copy_if(found.values, std::back_inserter(shown), is_logged_text);
  shown.insert(shown.end(), found.results.begin(), found.results.end());
  for (const NamedValue& named : shown)
    out << "  " << values_text(*profile.functions, {&named, 1}) << '\n';
  if (!shown.empty()) out << '\n';
}

void write_call_count(const Job& job, const SlowCalls& slow, std::ostream& out) {
  const std::uint64_t all = slow.durations.count();
  std::string text = counted(all, "timed call");
  if (!slow.question.conditions.empty())
    text += fmt::format(" with {}, of {}", fmt::join(slow.question.conditions, " and "),
                        with_commas(all + slow.survey.calls_left_out));
  if (const std::optional<Nanoseconds> limit = slow.question.over) {
    // Of the calls that were not kept there is only a histogram.
    const bool is_estimate = slow.has_gaps && slow.survey.durations.count() < all;
    const std::uint64_t over =
        is_estimate ? slow.durations.count_over(*limit) : slow.survey.calls_over;
    text = fmt::format("{}{} of {}{} took longer than {} ({}%)",
                       is_estimate && over ? "about " : "", with_commas(over), text,
                       slow.question.conditions.empty() ? "" : ",", time_text(*limit),
                       percent_text(static_cast<double>(over), static_cast<double>(all)));
  }
  out << job.options.terminal.bold(printable(slow.question.function + ": " + text)) << "\n\n";
}

void write_if_muted(const SlowCalls& slow, const Terminal& terminal, std::ostream& out) {
  if (!slow.untimed_calls) return;
  out << '\n'
      << terminal.warning(wrapped(
             fmt::format("{} was muted: {} were counted and not timed, and a slower one may be "
                         "among them. To time them all, record with --keep-slowest {}.",
                         printable(slow.question.function), counted(slow.untimed_calls, "call"),
                         shell_word(printable(slow.question.function) + ":5")),
             terminal.width, 0))
      << '\n';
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
                           shell_word(fmt::format("{}:{}", printable(slow.question.function),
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
  const std::vector<FoundCall>& calls = slow.survey.slowest;
  write_call_count(job, slow, out);
  const auto data_of = [&](const FoundCall& found) {
    return data_text(job.profile, slow, found, std::max<std::size_t>(terminal.width, 100) - 50);
  };
  const bool has_values =
      std::ranges::any_of(calls, [&](const FoundCall& found) { return !data_of(found).empty(); });
  const bool is_one_function = slow.choice.functions.size() == 1;
  const Labels labels(*job.profile.functions, slow.choice.functions,
                      std::max<std::size_t>(terminal.width, 90) - 56);
  Table table({{"#"},
               {"duration"},
               {"at"},
               {is_one_function ? "" : "function", Table::Align::kLeft},
               {"thread", Table::Align::kLeft},
               {has_values ? "values" : "", Table::Align::kLeft},
               {"", Table::Align::kDimLeft}});
  trace::Diagnostics diagnostics = job.profile.diagnostics;
  for (const FoundCall& found : calls) {
    const bool is_open = found.call.end == callgraph::Call::End::kOpen;
    const auto rank = static_cast<std::size_t>(&found - calls.data() + 1);
    const std::uint64_t slower = slow.slower_not_kept(rank);
    table.add({std::to_string(rank), time_text(found.duration_ns()),
               time_text(found.call.begin_ns - found.call.earlier_ns),
               is_one_function ? "" : labels[found.call.function], thread_of(job.profile, found),
               data_of(found),
               is_open                 ? "still open"
               : found.call.is_resumed ? "at most; only its end is here"
               : slower                ? counted(slower, "slower call") + " not kept"
                                       : ""});
    const bool is_bounded =
        job.profile.processes[found.thread.process].mode != format::Mode::kTrace;
    if (found.call.is_resumed && is_bounded) diagnostics.add(trace::Diagnostic::kLongerThanRing);
  }
  if (!calls.empty()) table.write(out, terminal), out << '\n';
  write_histogram(slow.durations, terminal, out);
  write_if_muted(slow, terminal, out);
  write_notes(diagnostics, Topic::kSingleCalls, terminal, out);
  const std::string rest = trace_argument(job.options);
  if (!calls.empty()) {
    out << fmt::format("\nNext: ticktree why {0}{1} | ticktree calls --slowest {0} --call 1{1}\n",
                       printable(slow.command_words()), rest);
  } else if (!slow.survey.durations.count() && !slow.survey.calls_left_out) {
    out << "\nThe trace keeps no single call of it. Record with --mode trace or --keep-slowest.\n";
  }
}

}  // namespace ticktree::report
