// A function's calls, grouped by an argument or a value.
#include <fmt/format.h>

#include <algorithm>

#include "report/style/units.h"
#include "report/style/value_text.h"
#include "report/text/notes.h"
#include "report/text/slowest.h"

namespace ticktree::report {
namespace {

using callgraph::CallGroup;
using callgraph::Value;

// A condition that picks the group's calls, if its value is fit to be typed.
std::optional<std::string> condition_for(const std::string& name, const CallGroup& group) {
  constexpr std::size_t kLongestOperand = 60;
  if (!group.value || !group.value->is_known()) return std::nullopt;
  const Value& value = *group.value;
  if (value.type != Value::Type::kText) return fmt::format("{} == {}", name, value_text(value));
  if (value.is_cut || value.text.size() > kLongestOperand || printable(value.text) != value.text)
    return std::nullopt;
  return fmt::format("{} == \"{}\"", name, value.text);
}

}  // namespace

void write_call_groups(const Job& job, const SlowCalls& slow, std::ostream& out) {
  const Terminal& terminal = job.options.terminal;
  const std::vector<CallGroup>& groups = slow.survey.groups;
  const std::string& name = slow.question.group_by;
  const bool has_limit = slow.question.over.has_value();
  write_call_count(job, slow, out);
  Table table({{"total%"},
               {"total"},
               {"calls"},
               {has_limit ? "over" : ""},
               {"p50"},
               {"p99"},
               {"max"},
               {printable(name), Table::Align::kLeft}});
  const std::size_t shown =
      std::min(groups.size(), job.options.limit ? job.options.limit : SIZE_MAX);
  for (const CallGroup& group : std::span(groups).first(shown)) {
    const callgraph::Durations& durations = group.durations;
    table.add({percent_text(durations.total_ns(), slow.survey.durations.total_ns()),
               time_of(durations.total_ns()), with_commas(durations.count()),
               has_limit ? with_commas(group.calls_over) : "", time_text(durations.percentile(0.5)),
               time_text(durations.percentile(0.99)), time_text(durations.max()),
               group.value
                   ? value_text(*group.value, std::max<std::size_t>(terminal.width, 120) - 60)
                   : "(none)"});
  }
  if (shown) table.write(out, terminal);
  if (shown < groups.size())
    out << terminal.dim(fmt::format(" ... and {} more.", with_commas(groups.size() - shown)))
        << '\n';
  if (slow.has_gaps && slow.survey.durations.count() < slow.durations.count())
    out << '\n'
        << terminal.warning(wrapped(fmt::format("These are only the {} that the trace keeps in "
                                                "full. Record with --mode trace for all.",
                                                counted(slow.survey.durations.count(), "call")),
                                    terminal.width, 0))
        << '\n';
  write_if_muted(slow, terminal, out);
  write_notes(job.profile.diagnostics, Topic::kSingleCalls, terminal, out);
  if (groups.empty()) return;
  const std::optional<std::string> condition = condition_for(name, groups[0]);
  out << fmt::format("\nNext: ticktree why {}{}{}\n", printable(slow.command_words()),
                     condition ? " --where " + printable(shell_word(*condition)) : "",
                     trace_argument(job.options));
}

}  // namespace ticktree::report
