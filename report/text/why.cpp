// Where a slow call's extra time went.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "callgraph/answers/clues.h"
#include "callgraph/answers/contrast.h"
#include "callgraph/waits/mutex_waits.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/style/value_text.h"
#include "report/text/slowest.h"

namespace ticktree::report {
namespace {

using callgraph::Activity;
using callgraph::Difference;
using callgraph::FunctionId;

constexpr std::size_t kMostCauses = 6;
constexpr double kLeastShare = 0.01;

// The last few steps of a path, and before them the step at `turn` if there is one. Names get what
// `taken` leaves of the line, and differ from those of `neighbours`.
std::string path_text(const Job& job, const std::vector<FunctionId>& path, std::size_t taken,
                      std::size_t turn = SIZE_MAX, std::vector<FunctionId> neighbours = {}) {
  constexpr std::size_t kSteps = 3;
  constexpr std::size_t kShortestLabel = 36;
  const std::size_t tail = path.size() - std::min(path.size(), kSteps);
  std::vector<FunctionId> shown(path.begin() + static_cast<std::ptrdiff_t>(tail), path.end());
  if (turn < tail) shown.push_back(path[turn]);
  const std::size_t room = job.options.terminal.width - std::min(job.options.terminal.width, taken);
  neighbours.insert(neighbours.end(), shown.begin(), shown.end());
  const Labels labels(*job.profile.functions, std::move(neighbours),
                      std::max(kShortestLabel, room / std::max<std::size_t>(shown.size(), 1)));
  std::vector<std::string> steps;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (i >= tail || i == turn) {
      steps.push_back(labels[path[i]]);
    } else if (i == 0 || i - 1 == turn) {
      steps.emplace_back("...");
    }
  }
  return fmt::format("{}", fmt::join(steps, " > "));
}

// "2.5" or "10,000"
std::string mean_text(double mean) {
  return mean < 999.5 ? fmt::format("{:.3g}", mean)
                      : with_commas(static_cast<std::uint64_t>(std::llround(mean)));
}

std::string thread_text(const callgraph::ThreadInfo& thread) {
  return fmt::format("{} ({})", thread.name, thread.thread_id);
}

std::string reason_for(const Difference& difference) {
  const auto& [path, slow, typical, longest, shared_steps] = difference;
  std::string reason;
  if (typical.calls < callgraph::kRarelyCalled) {
    reason = fmt::format("{}, and typically none",
                         counted(static_cast<std::uint64_t>(slow.calls), "call"));
  } else {
    const double each = slow.self_ns / slow.calls;
    const double typical_each = typical.self_ns / typical.calls;
    const double from_more_calls = (slow.calls - typical.calls) * typical_each;
    if (from_more_calls > 0.2 * difference.extra_ns())
      reason = fmt::format("more calls: {} against {}",
                           with_commas(static_cast<std::uint64_t>(slow.calls)),
                           mean_text(typical.calls));
    if (from_more_calls < 0.8 * difference.extra_ns())
      reason += fmt::format("{}slower itself: {} a call against {}", reason.empty() ? "" : "; ",
                            time_of(each), time_of(typical_each));
  }
  if (slow.allocations >= 2 * typical.allocations + 1)
    reason += fmt::format("; {} against {}",
                          counted(static_cast<std::uint64_t>(slow.allocations), "allocation"),
                          mean_text(typical.allocations));
  if (slow.blocked_ns > slow.self_ns / 10) reason += "; blocked for " + time_of(slow.blocked_ns);
  if (slow.preempted_ns > slow.self_ns / 10)
    reason += "; preempted for " + time_of(slow.preempted_ns);
  return reason;
}

// False unless the cause is a wait for a mutex whose holders are known.
bool write_holders(const Job& job, const callgraph::FoundCall& found, const Difference& cause,
                   std::ostream& out) {
  constexpr std::size_t kMostHolds = 3;
  if (job.profile.function(cause.path.back()).kind != callgraph::Kind::kWait) return false;
  const auto process =
      callgraph::LoadedProcess::with_names(job.recording, job.query, found.thread.process);
  const auto waits = callgraph::MutexWaits::of(process);
  const auto* wait =
      waits.wait_at(found.thread.stream, (cause.longest.begin_ns + cause.longest.end_ns) / 2);
  const auto holds = wait ? waits.holds_of(*wait) : std::vector<callgraph::MutexWaits::Hold>();
  if (holds.empty()) return false;
  Table table({{"for"}, {"held by", Table::Align::kLeft}, {"which was in", Table::Align::kLeft}});
  for (std::size_t i = 0; i < std::min(holds.size(), kMostHolds); ++i) {
    const auto& hold = holds[i];
    table.add({time_text(hold.time), thread_text(waits.thread(hold.stream)),
               path_text(job, waits.functions_of(hold.path), 44)},
              i == 0);
  }
  out << "\nIt was blocked on a mutex:\n";
  table.write(out, job.options.terminal);
  return true;
}

// A thread that was deeper within the very function that stalled here is the likeliest to have
// held its lock, so those come first.
void write_meanwhile(const Job& job, const callgraph::FoundCall& found, const Difference& cause,
                     std::ostream& out) {
  constexpr std::size_t kMostThreads = 4;
  const callgraph::Nanoseconds length = cause.longest.end_ns - cause.longest.begin_ns;
  if (static_cast<double>(length) < 0.3 * cause.extra_ns() ||
      cause.typical.calls < callgraph::kRarelyCalled)
    return;
  std::vector<Activity> activities =
      callgraph::meanwhile(job.recording, job.query, found.thread, cause.longest);
  const auto is_deeper = [&cause](const Activity& activity) {
    return std::find(activity.path.begin(), activity.path.end() - 1, cause.path.back()) !=
           activity.path.end() - 1;
  };
  std::erase_if(activities,
                [length](const Activity& activity) { return activity.time_ns < length / 5; });
  std::ranges::stable_sort(activities, {}, [&](const Activity& activity) {
    return std::pair(!is_deeper(activity), -activity.time_ns);
  });
  if (activities.empty()) return;
  out << fmt::format("\nOf that, {} passed in one stretch. Meanwhile:\n", time_text(length));
  Table table({{"for"}, {"thread", Table::Align::kLeft}, {"was in", Table::Align::kLeft}});
  for (std::size_t i = 0; i < std::min(activities.size(), kMostThreads); ++i)
    table.add({time_text(activities[i].time_ns), thread_text(activities[i].thread),
               path_text(job, activities[i].path, 44)},
              is_deeper(activities[i]));
  table.write(out, job.options.terminal);
}

std::string size_text(double size) {
  const bool is_count = size >= 0 && size < 1e18 && size == std::floor(size);
  return is_count ? with_commas(static_cast<std::uint64_t>(size)) : number_text(size);
}

std::string clue_text(const Job& job, const callgraph::Clue& clue) {
  constexpr std::size_t kWidestValue = 60;
  const std::string name = printable(job.profile.function(clue.name).name);
  const bool is_text = clue.value.type == callgraph::Value::Type::kText;
  const std::string amount = is_text ? "the length of " + name : name;
  if (clue.kind == callgraph::Clue::Kind::kGrows)
    return fmt::format("Time grows with {}: from {} at {} to {} at {}.", amount,
                       time_text(clue.other_ns), size_text(clue.low), time_text(clue.slow_ns),
                       size_text(clue.high));
  const std::string mark = clue.kind == callgraph::Clue::Kind::kEqual
                               ? fmt::format("{} = {}", name, value_text(clue.value, kWidestValue))
                               : fmt::format("{} at {} or more", amount, size_text(clue.high));
  if (clue.slow_calls == 1)
    return fmt::format("Set apart by {}: the only such call, and the other {} typically take {}.",
                       mark, with_commas(clue.other_calls), time_text(clue.other_ns));
  return fmt::format("Set apart by {}: {} such calls typically take {}, and the other {} take {}.",
                     mark, with_commas(clue.slow_calls), time_text(clue.slow_ns),
                     with_commas(clue.other_calls), time_text(clue.other_ns));
}

}  // namespace

void write_causes(const Job& job, const callgraph::CallChoice& choice,
                  const callgraph::Durations& durations, const callgraph::FoundCall& found,
                  const std::string& subject, std::ostream& out) {
  const Terminal& terminal = job.options.terminal;
  const callgraph::Contrast contrast =
      callgraph::contrast(job.recording, job.query, choice, durations, found);
  const std::string typical =
      contrast.typical_calls ? fmt::format("A typical one takes {}.", time_of(contrast.typical_ns))
                             : "The trace has no typical call to set it against.";
  out << terminal.bold(
             wrapped(fmt::format("{} took {}, {}. {}", subject, time_text(found.duration_ns()),
                                 describe(job.profile, found), typical),
                     terminal.width, 0))
      << "\n\n";
  write_data(job.profile, found, out);
  const std::vector<callgraph::Clue> clues =
      callgraph::find_clues(job.recording, job.query, choice, found);
  for (const callgraph::Clue& clue : clues)
    out << wrapped(clue_text(job, clue), terminal.width, 2) << '\n';
  if (!clues.empty()) out << '\n';

  const double extra =
      std::max(static_cast<double>(found.call.duration_ns) - contrast.typical_ns, 1.0);
  Table table({{"extra"}, {"share%"}, {"where, and how it differs", Table::Align::kLeft}});
  std::vector<FunctionId> in_table;
  for (std::size_t i = 0; i < std::min(contrast.differences.size(), kMostCauses); ++i)
    std::ranges::copy(contrast.differences[i].path, std::back_inserter(in_table));
  std::size_t causes = 0;
  for (const Difference& difference : contrast.differences) {
    if (difference.extra_ns() < kLeastShare * extra || causes == kMostCauses) break;
    table.add({time_of(difference.extra_ns()), percent_text(difference.extra_ns(), extra),
               path_text(job, difference.path, 28,
                         contrast.typical_calls ? difference.shared_steps : SIZE_MAX, in_table)},
              causes++ == 0);
    if (contrast.typical_calls) table.add({"", "", "  " + reason_for(difference)});
  }
  if (causes) {
    table.write(out, terminal);
    if (!write_holders(job, found, contrast.differences[0], out))
      write_meanwhile(job, found, contrast.differences[0], out);
  } else {
    out << "No one place stands out.\n";
  }
}

void write_why(const Job& job, const SlowCalls& slow, std::size_t rank, std::ostream& out) {
  write_causes(job, slow.choice, slow.durations, slow.at(rank),
               fmt::format("{} #{}", slow.question.function, rank), out);
  write_caveats(job, slow, rank, out);
  const std::string rest = trace_argument(job.options);
  out << fmt::format(
      "\nNext: ticktree calls --slowest {0} --call {1}{3} | ticktree why {0} --call {2}{3}\n",
      printable(slow.command_words()), rank, rank + 1, rest);
}

}  // namespace ticktree::report
