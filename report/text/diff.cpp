#include "report/text/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/style/labels.h"
#include "report/style/units.h"

namespace ticktree::report {
namespace {

using callgraph::Change;
using callgraph::Comparison;
using Cells = std::vector<std::string>;

constexpr std::array<std::string_view, 5> kVerdictNames = {"slower", "faster", "new", "gone",
                                                           "unsure"};

std::string_view verdict_of(const Change& change) {
  return kVerdictNames.at(static_cast<std::size_t>(change.verdict));
}
std::string signed_time(double ns) { return (ns > 0 ? "+" : "") + time_of(ns); }

// Outliers can move the measured time against the verdict. Then the time that was judged is shown.
bool shows_steady_time(const Change& change) {
  const double growth = change.after.self_ns - change.before.self_ns;
  return (change.verdict == Change::Verdict::kSlower && growth <= 0) ||
         (change.verdict == Change::Verdict::kFaster && growth >= 0);
}

double shown_time(const Change& change, const callgraph::Measures& side) {
  return shows_steady_time(change) ? side.steady_ns : side.self_ns;
}

std::string marks_of(const Change& change) {
  std::string marks;
  if (change.has_muted_callees) marks = " (with muted callees)";
  if (change.is_muted) marks = " (muted)";
  if (change.has_moved)
    marks += change.after.calls < change.before.calls ? " (inlined?)" : " (no longer inlined?)";
  if (shows_steady_time(change)) marks += " (without outliers)";
  return marks;
}

std::string count_change(double before, double after) {
  const auto text = [](double count) {
    return with_commas(static_cast<std::uint64_t>(std::llround(count)));
  };
  return before == after ? text(after) : text(before) + " > " + text(after);
}

bool counts_differ(const Change& change) {
  return (change.before.calls != change.after.calls && !change.is_undercounted) ||
         change.before.allocations != change.after.allocations;
}

// The confident ones; then whatever is new, gone or called differently; then the largest of the
// rest.
std::vector<const Change*> chosen(const Comparison& comparison, std::size_t limit) {
  constexpr std::size_t kMostUnsure = 5;
  std::vector<const Change*> changes;
  std::size_t unsure = 0;
  for (const Change& change : comparison.changes) {
    if (change.is_confident || counts_differ(change) || !limit || unsure++ < kMostUnsure)
      changes.push_back(&change);
  }
  if (limit && changes.size() > limit) changes.resize(limit);
  return changes;
}

// A function whose calls are no quicker has not become faster, though its total has fallen.
std::string_view verdict_words(const Change& change) {
  const bool is_by_calls = change.verdict == Change::Verdict::kFaster &&
                           change.after.calls < change.before.calls / 1.5 &&
                           change.after.steady_ns * change.before.calls >
                               change.before.steady_ns * change.after.calls / 1.5;
  return is_by_calls ? "called less, or inlined" : verdict_of(change);
}

std::string program_verdict(const Comparison& comparison) {
  const double before = comparison.total_before_ns;
  const double after = comparison.total_after_ns;
  const std::string times = fmt::format("{} against {}", time_of(after), time_of(before));
  if (comparison.is_partial) return {};
  if (comparison.verdict == Change::Verdict::kUnsure)
    return fmt::format("The whole program shows no clear change: {}.", times);
  const bool is_slower = comparison.verdict == Change::Verdict::kSlower;
  return fmt::format("The whole program is {}: {}, {}.", is_slower ? "slower" : "faster", times,
                     after > 2 * before
                         ? fmt::format("{:.1f} times as long", after / std::max(before, 1.0))
                         : fmt::format("{:+.1f}%", 100 * (after / before - 1)));
}

std::string headline(const Comparison& comparison) {
  const auto confident = std::ranges::count(comparison.changes, true, &Change::is_confident);
  if (comparison.is_partial)
    return "No verdict: a flight recording holds only the recent past. Record with --mode summary.";
  if (!confident) return "No confident change.";
  const Change& first = comparison.changes[0];
  const std::string name = first.function.name.size() > 70
                               ? first.function.name.substr(0, 67) + "..."
                               : first.function.name;
  return fmt::format(
      "{}{} is {}: {} against {}{}{}.", name,
      first.has_muted_callees ? ", with its muted callees," : "", verdict_words(first),
      time_of(shown_time(first, first.after)), time_of(shown_time(first, first.before)),
      shows_steady_time(first) ? " without outliers" : "",
      confident > 1 ? ", and there " + std::string(confident > 2 ? "are " : "is ") +
                          counted(static_cast<std::uint64_t>(confident - 1), "other change")
                    : "");
}

std::string footnote(const Comparison& comparison) {
  const auto count = [&](Change::Verdict verdict) {
    return std::ranges::count(comparison.changes, verdict, &Change::verdict);
  };
  return fmt::format(
      "{} time in all: {} before, {} after; {} new and {} gone. {}",
      comparison.is_running_time ? "Running" : "Self", time_of(comparison.total_before_ns),
      time_of(comparison.total_after_ns),
      counted(static_cast<std::uint64_t>(count(Change::Verdict::kNew)), "function"),
      count(Change::Verdict::kGone),
      std::min(comparison.runs_before, comparison.runs_after) > 1
          ? fmt::format("Medians of {} and {} runs.", comparison.runs_before, comparison.runs_after)
          : "One run a side shows only large changes; for small ones give three or more: A1 A2 A3 "
            "vs B1 B2 B3.");
}

std::vector<Cells> table_of(const Comparison& comparison, const ViewOptions& options) {
  const std::vector<const Change*> changes = chosen(comparison, options.limit);
  callgraph::FunctionTable functions;
  std::vector<callgraph::FunctionId> ids;
  ids.reserve(changes.size());
  for (const Change* change : changes) ids.push_back(functions.intern(change->function));
  const Labels labels(functions, ids, std::max<std::size_t>(options.terminal.width, 100) - 60);

  std::vector<Cells> rows = {
      {"verdict", "change", "before", "after", "calls", "allocs", "function"}};
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const Change& change = *changes[i];
    const auto time = [&change](const callgraph::Measures& side) {
      return side.is_present && change.has_time ? time_of(shown_time(change, side)) : "-";
    };
    const double growth = shown_time(change, change.after) - shown_time(change, change.before);
    rows.push_back({std::string(verdict_of(change)), !change.has_time ? "-" : signed_time(growth),
                    time(change.before), time(change.after),
                    count_change(change.before.calls, change.after.calls) +
                        (change.is_undercounted ? "+" : ""),
                    count_change(change.before.allocations, change.after.allocations),
                    labels[ids[i]] + marks_of(change)});
  }
  for (Cells& row : rows) {
    if (!comparison.has_allocations) row.erase(row.end() - 2);
  }
  return rows;
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#!@$").find(letter) != std::string_view::npos)
      escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace

void write_diff_text(const Comparison& comparison, const ViewOptions& options, std::ostream& out) {
  const std::vector<Cells> rows = table_of(comparison, options);
  std::vector<Table::Column> columns;
  for (const std::string& title : rows[0])
    columns.push_back({title, title == "verdict" || title == "function" ? Table::Align::kLeft
                                                                        : Table::Align::kRight});
  Table table(std::move(columns));
  for (std::size_t i = 1; i < rows.size(); ++i)
    table.add(rows[i], rows[i][0] == "slower" || rows[i][0] == "faster");
  out << options.terminal.bold(printable(headline(comparison))) << '\n';
  out << program_verdict(comparison) << (comparison.is_partial ? "\n" : "\n\n");
  table.write(out, options.terminal);
  out << '\n' << wrapped(footnote(comparison), options.terminal.width, 0) << '\n';
}

void write_diff_markdown(const Comparison& comparison, const ViewOptions& options,
                         std::ostream& out) {
  const std::vector<Cells> rows = table_of(comparison, options);
  out << "**" << markdown_text(headline(comparison)) << "**\n\n";
  if (!comparison.is_partial) out << program_verdict(comparison) << "\n\n";
  for (const Cells& row : rows) {
    for (const std::string& cell : row) out << "| " << markdown_text(cell) << ' ';
    out << "|\n";
    if (&row != rows.data()) continue;
    for (const std::string& title : row)
      out << (title == "verdict" || title == "function" ? "|---" : "|--:");
    out << "|\n";
  }
  out << '\n' << footnote(comparison) << '\n';
}

void write_diff_json(const Comparison& comparison, std::ostream& out) {
  using Json = nlohmann::ordered_json;
  const auto side = [&comparison](const callgraph::Measures& measures) {
    Json json = {{"calls", std::llround(measures.calls)},
                 {"self_ns", std::llround(measures.self_ns)},
                 {"steady_self_ns", std::llround(measures.steady_ns)}};
    if (comparison.has_allocations) json["allocations"] = std::llround(measures.allocations);
    return json;
  };
  Json changes = Json::array();
  for (const Change& change : comparison.changes) {
    Json json = {{"name", change.function.name},
                 {"signature", change.function.signature},
                 {"verdict", verdict_of(change)},
                 {"confident", change.is_confident}};
    if (change.is_muted) json["muted"] = true;
    if (change.is_undercounted) json["calls_are_lower_bound"] = true;
    if (change.has_muted_callees) json["with_muted_callees"] = true;
    if (change.has_moved) json["inlining_changed"] = true;
    if (change.before.is_present) json["before"] = side(change.before);
    if (change.after.is_present) json["after"] = side(change.after);
    changes.push_back(std::move(json));
  }
  const Json report = {
      {"schema", 1},
      {"time", comparison.is_running_time ? "running" : "wall"},
      {"verdict", kVerdictNames.at(static_cast<std::size_t>(comparison.verdict))},
      {"before",
       {{"runs", comparison.runs_before}, {"total_ns", std::llround(comparison.total_before_ns)}}},
      {"after",
       {{"runs", comparison.runs_after}, {"total_ns", std::llround(comparison.total_after_ns)}}},
      {"changes", std::move(changes)}};
  out << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace ticktree::report
