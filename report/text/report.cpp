// The report for a terminal: the answer first, then the tree behind it.
#include <algorithm>

#include "report/style/columns.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/text/view.h"
#include "report/text/waits.h"

namespace ticktree::report {
namespace {

using callgraph::Profile;

void write_title(const std::string& title, const Terminal& terminal, std::ostream& out) {
  out << '\n' << terminal.bold(title) << '\n';
}

void write_threads(const Profile& profile, const Terminal& terminal, std::ostream& out) {
  constexpr std::size_t kMostThreads = 12;
  if (profile.threads.size() < 2) return;
  std::vector<callgraph::ThreadInfo> threads = profile.threads;
  std::ranges::stable_sort(threads, std::greater(), &callgraph::ThreadInfo::total_ns);
  Table table({{"total%"}, {"total"}, {"calls"}, {"thread", Table::Align::kLeft}});
  for (std::size_t i = 0; i < std::min(threads.size(), kMostThreads); ++i) {
    const callgraph::ThreadInfo& thread = threads[i];
    table.add(
        {percent_text(static_cast<double>(thread.total_ns),
                      static_cast<double>(profile.total().time)),
         time_text(thread.total_ns), with_commas(thread.calls),
         thread_label(thread, profile.processes[thread.process], profile.processes.size() > 1)});
  }
  if (threads.size() > kMostThreads)
    table.add_line(
        terminal.dim(" ... and " + with_commas(threads.size() - kMostThreads) + " more."));
  write_title("Threads", terminal, out);
  table.write(out, terminal);
}

void write_values(const Profile& profile, const Terminal& terminal, std::ostream& out) {
  if (profile.values.empty()) return;
  Table table({{"count"}, {"min"}, {"mean"}, {"max"}, {"last"}, {"value", Table::Align::kLeft}});
  for (const auto& [name, node, totals] : profile.values) {
    table.add({with_commas(totals.count), number_text(totals.min),
               number_text(totals.sum / static_cast<double>(totals.count)), number_text(totals.max),
               number_text(totals.last), profile.function(name).name});
  }
  write_title("Values", terminal, out);
  table.write(out, terminal);
}

void write_markers(const Profile& profile, const Terminal& terminal, std::ostream& out) {
  if (profile.markers.empty()) return;
  Table table({{"count"}, {"last at"}, {"marker", Table::Align::kLeft}});
  for (const auto& [name, node, totals] : profile.markers)
    table.add({with_commas(totals.count),
               time_text(static_cast<callgraph::Nanoseconds>(totals.last_time)),
               profile.function(name).name});
  write_title("Markers", terminal, out);
  table.write(out, terminal);
}

}  // namespace

void write_text_report(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  write_headline(profile, options, out);
  ViewOptions table = options;
  table.min_share = 0;
  write_first_top(profile, table, out);
  write_spread(profile, table, out);
  write_title("Call tree", options.terminal, out);
  ViewOptions tree = options;
  if (tree.sort == "self") tree.sort = "total";
  write_tree(profile, tree, out);
  write_threads(profile, options.terminal, out);
  write_waits_summary(profile, options, out);
  write_values(profile, options.terminal, out);
  write_markers(profile, options.terminal, out);
  write_diagnostics(profile.diagnostics, options.terminal, out);
  write_next_steps(profile, options, out);
}

}  // namespace ticktree::report
