#include "callgraph/answers/budgets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "callgraph/answers/comparison.h"
#include "callgraph/heap/leaks.h"
#include "callgraph/model/interval.h"
#include "callgraph/replay/moments.h"
#include "callgraph/rules/lookup.h"
#include "trace/error.h"
#include "trace/format/sizes.h"

namespace ticktree::callgraph {

using Rows = std::vector<const Row*>;

struct BudgetMetric {
  enum Subject { kFunction, kProgram, kEither };

  std::string_view name;
  Unit unit;
  Subject subject;
  double (*measure)(const Profile&, const Rows&);  // With no rows, for the whole program.
};

namespace {

template <typename Get>
double sum(const Rows& rows, Get get) {
  double total = 0;
  for (const Row* row : rows) total += static_cast<double>(get(*row));
  return total;
}

// The functions' costs with their callees'. Where one of them calls another, that counts once.
Costs total_of(const Profile& profile, const Rows& rows) {
  std::vector<bool> is_chosen(profile.functions->size());
  for (const Row* row : rows) is_chosen[row->function] = true;
  const std::vector<Node>& nodes = profile.tree.nodes;
  Costs total;
  std::size_t depth = 0;
  profile.tree.walk(
      [&](NodeId id) {
        if (is_chosen[nodes[id].function] && depth++ == 0) total += nodes[id].total;
      },
      [&](NodeId id) { depth -= is_chosen[nodes[id].function]; });
  return total;
}

double calls(const Profile& profile, const Rows& rows) {
  return rows.empty() ? static_cast<double>(profile.calls)
                      : sum(rows, [](const Row& row) { return row.calls; });
}

double allocations(const Profile& profile, const Rows& rows) {
  if (!profile.has_allocations)
    throw Error("the heap was not followed. Record with `ticktree run --memory`.");
  return static_cast<double>(
      (rows.empty() ? profile.total() : total_of(profile, rows)).allocations);
}

double peak_heap(const Profile& profile, const Rows& /*rows*/) {
  if (!profile.heap)
    throw Error(
        "the heap's blocks are not known. Record with `ticktree run --memory`, in trace mode.");
  return static_cast<double>(profile.heap->total.at_peak_bytes);
}

double leaks(const Profile& profile, const Rows& rows) {
  if (!profile.heap || !profile.heap->is_scanned())
    throw Error(
        "the heap was not scanned. Record with `ticktree run --leaks`, and let the program exit.");
  const Leaks found = find_leaks(*profile.heap, {});
  if (!found.has_verdict)
    throw Error("there is no verdict on leaks: the program did not get to its exit.");
  return static_cast<double>(rows.empty() ? found.lost.bytes + found.unfreed.bytes
                                          : total_of(profile, rows).lost_bytes);
}

// If the name matches several overloads, the worst of them counts.
template <int kPercent>
double percentile(const Profile& /*profile*/, const Rows& rows) {
  double worst = -1;
  for (const Row* row : rows) {
    if (row->durations.count())
      worst = std::max(worst, static_cast<double>(row->durations.percentile(kPercent / 100.0)));
  }
  if (worst < 0) throw Error("the durations of its calls are not known. Record with --mode trace.");
  return worst;
}

constexpr std::array kBudgetMetrics = {
    BudgetMetric{"calls", Unit::kCount, BudgetMetric::kEither, calls},
    BudgetMetric{"allocations", Unit::kCount, BudgetMetric::kEither, allocations},
    BudgetMetric{"allocations-per-call", Unit::kCount, BudgetMetric::kFunction,
                 [](const Profile& profile, const Rows& rows) {
                   return allocations(profile, rows) / std::max(calls(profile, rows), 1.0);
                 }},
    BudgetMetric{"peak-heap", Unit::kBytes, BudgetMetric::kProgram, peak_heap},
    BudgetMetric{"leaks", Unit::kBytes, BudgetMetric::kEither, leaks},
    BudgetMetric{"self", Unit::kTime, BudgetMetric::kFunction,
                 [](const Profile&, const Rows& rows) {
                   return sum(rows, [](const Row& row) { return row.self.time; });
                 }},
    BudgetMetric{"total", Unit::kTime, BudgetMetric::kFunction,
                 [](const Profile& profile, const Rows& rows) {
                   return static_cast<double>(total_of(profile, rows).time);
                 }},
    BudgetMetric{"p50", Unit::kTime, BudgetMetric::kFunction, percentile<50>},
    BudgetMetric{"p99", Unit::kTime, BudgetMetric::kFunction, percentile<99>},
    BudgetMetric{"max", Unit::kTime, BudgetMetric::kFunction, percentile<100>}};

[[noreturn]] void refuse(const std::string& place, const std::string& reason) {
  throw Error(place + ": " + reason, Error::kWrongUsage);
}

// A comma may only separate thousands. "1,5" is ambiguous, and is refused.
std::optional<double> parse_number(std::string text) {
  for (std::size_t at = 0; (at = text.find_first_of(",_", at)) != std::string::npos;
       text.erase(at, 1)) {
    if (std::min(text.find_first_not_of("0123456789", at + 1), text.size()) != at + 4)
      return std::nullopt;
  }
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  return error == std::errc() && end == text.data() + text.size() && number >= 0 &&
                 std::isfinite(number)
             ? std::optional(number)
             : std::nullopt;
}

double parse_amount(const Budget& budget, const std::string& text) {
  std::optional<double> amount = parse_number(text);
  if (budget.metric->unit == Unit::kTime) {
    const auto time = parse_duration(text);
    amount = time ? std::optional(static_cast<double>(*time)) : std::nullopt;
  }
  // parse_size gives 0 for what is no size, so "0K" is tried as "10K".
  if (!amount && budget.metric->unit == Unit::kBytes &&
      format::parse_size(((text.starts_with('0') ? "1" : "") + text).c_str()))
    amount = static_cast<double>(format::parse_size(text.c_str()));
  constexpr std::array kExamples = {"a count such as 35,628", "a size such as 0 or 1.5M",
                                    "a time such as 1.5ms"};
  if (!amount)
    refuse(budget.place, fmt::format("\"{:.40}\" is not {}, or `baseline + 10%`.", text,
                                     kExamples.at(static_cast<std::size_t>(budget.metric->unit))));
  return *amount;
}

void parse_limit(std::string text, Budget& budget) {
  text = lower_case(text);
  std::erase(text, ' ');
  budget.is_relative = text.starts_with("baseline");
  if (!budget.is_relative) {
    budget.amount = parse_amount(budget, text);
    return;
  }
  text.erase(0, std::string_view("baseline").size());
  if (text.empty()) return;
  const double sign = text[0] == '+' ? 1 : -1;
  const auto percent =
      text.ends_with('%') ? parse_number(text.substr(1, text.size() - 2)) : std::nullopt;
  if (text[0] != '+' && text[0] != '-')
    refuse(budget.place, "after `baseline` comes + or -, as in `baseline + 10%`.");
  if (percent) budget.percent = sign * *percent;
  if (!percent) budget.amount = sign * parse_amount(budget, text.substr(1));
}

bool is_of_single_calls(const BudgetMetric& metric) {
  return metric.unit == Unit::kTime && metric.name != "self" && metric.name != "total";
}

struct Measurements {
  std::vector<double> values;
  bool is_incomplete = false;
  bool is_muted = false;
  bool is_contradicted = false;  // By the samples.
  double sampling_noise = 0;     // As a fraction.

  // Half the range, as a fraction.
  double spread() const {
    return (std::ranges::max(values) - std::ranges::min(values)) / 2 /
           std::max(median(values), 1.0);
  }
};

Measurements measure(const Budget& budget, const std::vector<Profile>& runs,
                     const std::string& side) {
  Measurements series;
  try {
    for (const Profile& run : runs) {
      Rows rows;
      for (const FunctionId id : budget.function.empty() ? std::vector<FunctionId>()
                                                         : find_functions(run, budget.function)) {
        rows.push_back(run.row_of(id));
        series.is_muted |= budget.metric->unit != Unit::kTime ? run.is_undercounted(id)
                           : is_of_single_calls(*budget.metric) || run.sample_ns <= 0
                               ? run.is_muted(id)
                               : false;
        series.is_contradicted |=
            is_of_single_calls(*budget.metric) && has_rough_durations(run, *rows.back());
      }
      series.values.push_back(budget.metric->measure(run, rows));
      if (budget.metric->unit == Unit::kTime && !is_of_single_calls(*budget.metric)) {
        Costs costs = rows.empty()                    ? run.total()
                      : budget.metric->name == "self" ? Costs()
                                                      : total_of(run, rows);
        for (const Row* row : budget.metric->name == "self" ? rows : Rows()) costs += row->self;
        series.sampling_noise = std::max(
            series.sampling_noise, sampling_noise_ns(costs) / std::max(series.values.back(), 1.0));
      }
      series.is_muted |= rows.empty() && budget.metric->name == "calls" &&
                         run.diagnostics.count(trace::Diagnostic::kPatchedCalls);
      series.is_incomplete |=
          !run.diagnostics
               .losses({trace::Diagnostic::kRecentPastOnly, trace::Diagnostic::kStillRecording,
                        trace::Diagnostic::kOnlySamples})
               .entries()
               .empty();
    }
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}{}", budget.place, side, error.what()));
  }
  return series;
}

}  // namespace

Budget parse_budget(const ConfigLine& line) {
  std::string text = line.text;
  if (const std::size_t at = text.find("≤"); at != std::string::npos)
    text.replace(at, std::string_view("≤").size(), "<=");
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos || equals == 0 || text[equals - 1] == '>' ||
      text[equals - 1] == '!')
    refuse(line.place, "a budget reads METRIC [FUNCTION] <= LIMIT, as in `p99 handle <= 2ms`.");
  Budget budget = {line.place, line.text};
  budget.is_exact = text[equals - 1] != '<';
  const std::string_view left = trimmed(std::string_view(text).substr(
      0, equals - (text[equals - 1] == '<' || text[equals - 1] == '=')));
  const std::size_t space = std::min(left.find(' '), left.size());
  std::string name = lower_case(left.substr(0, space));
  std::ranges::replace(name, '_', '-');
  if (name.ends_with(':')) name.pop_back();
  budget.function = unquoted(trimmed(left.substr(space)));

  const auto metric = std::ranges::find(kBudgetMetrics, name, &BudgetMetric::name);
  if (metric == kBudgetMetrics.end()) {
    std::string names;
    for (const BudgetMetric& known : kBudgetMetrics)
      names.append(names.empty() ? "" : ", ").append(known.name);
    refuse(line.place, fmt::format("\"{:.40}\" is not a metric. Choose from {}.", name, names));
  }
  budget.metric = &*metric;
  if (metric->subject ==
      (budget.function.empty() ? BudgetMetric::kFunction : BudgetMetric::kProgram))
    refuse(line.place, fmt::format("{} takes {} function's name before the <=.", name,
                                   budget.function.empty() ? "a" : "no"));
  if (budget.is_exact && metric->unit == Unit::kTime)
    refuse(line.place, "no time is exact. Use <=.");
  parse_limit(text.substr(equals + 1), budget);
  return budget;
}

Outcome evaluate(const Budget& budget, const std::vector<Profile>& runs,
                 const std::vector<Profile>& baseline, double noise) {
  using Verdict = Outcome::Verdict;
  if (budget.is_relative && baseline.empty())
    refuse(budget.place, "this budget needs --baseline TRACE.");
  const BudgetMetric& metric = *budget.metric;
  const bool is_time = metric.unit == Unit::kTime;
  const Measurements series = measure(budget, runs, "");
  const Measurements base =
      budget.is_relative ? measure(budget, baseline, "in the baseline, ") : Measurements{{0}};
  // Rounded, or 100 + 15% would fall just short of 115.
  const auto limit_from = [&budget](double before) {
    return before + std::round(before * budget.percent * 1e4) / 1e6 + budget.amount;
  };
  const double limit = limit_from(is_time ? median(base.values) : std::ranges::max(base.values));
  const double least = std::ranges::min(series.values);
  const double most = std::ranges::max(series.values);
  const double value = is_time                            ? median(series.values)
                       : budget.is_exact && most == limit ? least
                                                          : most;

  Outcome outcome = {
      value > limit || (budget.is_exact && value != limit) ? Verdict::kFail : Verdict::kPass,
      metric.unit, value, limit};
  noise = std::max({noise, series.sampling_noise, base.sampling_noise});
  const double band = std::max({noise, series.spread(), base.spread()});
  // However much the runs scatter, they decide if all are clearly on one side.
  const bool do_all_agree = least * (1 - noise) > limit_from(std::ranges::max(base.values)) ||
                            most * (1 + noise) < limit_from(std::ranges::min(base.values));
  if (is_time && !do_all_agree && std::abs(value - limit) <= band * value) {
    outcome.verdict = Verdict::kInconclusive;
    outcome.remark = fmt::format("within the noise of {:.0f}%", 100 * band);
  } else if (is_time && value > limit &&
             (runs.size() == 1 || (budget.is_relative && baseline.size() == 1))) {
    outcome.remark = "one run; give three to judge noise";
  }
  // Missing calls could only have raised a figure. So they put a pass in doubt, and if they are
  // missing from the baseline, a failure.
  const Measurements& doubted = value <= limit ? series : base;
  if (doubted.is_incomplete || doubted.is_muted) {
    outcome.verdict = Verdict::kInconclusive;
    outcome.remark = doubted.is_muted ? "it was muted" : "the trace is not whole";
  }
  if (series.is_contradicted && !doubted.is_muted && outcome.remark.empty())
    outcome.remark = "the samples contradict its stamps";
  return outcome;
}

}  // namespace ticktree::callgraph
