// What comes before and after every view.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "callgraph/model/interval.h"
#include "report/style/units.h"
#include "report/text/view.h"
#include "symbolizer/names/names.h"

namespace ticktree::report {

using callgraph::Profile;

void write_headline(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  std::set<std::uint32_t> processes;
  std::uint64_t threads = 0;
  for (const callgraph::ThreadInfo& thread : profile.threads) {
    processes.insert(thread.process);
    threads += 1 + std::uint64_t{thread.earlier_threads};
  }
  const std::string& program =
      profile.processes.at(processes.empty() ? 0 : *processes.begin()).program;
  std::string line = fmt::format("{}: {}, ", program.empty() ? "trace" : printable(program),
                                 time_text(profile.end_ns - profile.begin_ns));
  if (processes.size() > 1) line += counted(processes.size(), "process") + ", ";
  const bool has_only_samples = !profile.calls && profile.total().samples;
  line += counted(threads, "thread") + ", " +
          (has_only_samples ? counted(profile.total().samples, "sample")
                            : counted(profile.calls, "call"));
  if (profile.is_running_time) line += ", running time only";

  const std::string hooks =
      profile.is_raw            ? " (raw times: the hooks' cost is included)"
      : has_only_samples        ? ""
      : profile.slowdown < 1.01 ? " (hooks added under 1%, subtracted)"
      : profile.slowdown < 1.5
          ? fmt::format(" (hooks added {:.0f}%, subtracted)", 100 * (profile.slowdown - 1))
          : fmt::format(" (hooks made it {:.1f} times as slow; subtracted)", profile.slowdown);
  out << options.terminal.bold(line) << hooks << "\n\n";
}

void write_diagnostics(const trace::Diagnostics& diagnostics, const Terminal& terminal,
                       std::ostream& out) {
  const std::vector<trace::Diagnostics::Entry> entries = diagnostics.entries();
  if (!entries.empty()) out << '\n';
  for (const trace::Diagnostics::Entry& entry : entries) {
    const bool is_loss = entry.severity == format::Severity::kLoss;
    const std::string text =
        wrapped((is_loss ? "Warning: " : "Note: ") + entry.message, terminal.width, 2);
    out << (is_loss ? terminal.warning(text) : terminal.dim(text)) << '\n';
  }
}

std::string trace_argument(const ViewOptions& options) {
  return options.trace_name.empty() ? "" : " " + shell_word(options.trace_name);
}

void write_next_steps(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  const std::string trace = trace_argument(options);
  std::vector<std::string> steps = {"ticktree tree" + trace};
  if (profile.has_waits) steps.push_back("ticktree waits" + trace);
  if (is_mostly_idle(profile)) steps[0] = "ticktree tree --cpu" + trace;
  if (profile.diagnostics.count(trace::Diagnostic::kHoldsData))
    steps.push_back("ticktree calls -n 50" + trace);
  if (!profile.lines.empty() || !profile.hot_lines.empty())
    steps.push_back("ticktree lines" + trace);
  for (const callgraph::Row& row : profile.rows) {
    const callgraph::Function& function = profile.function(row.function);
    const std::string name = symbolizer::without_template_arguments(function.name);
    if ((function.kind != callgraph::Kind::kFunction &&
         function.kind != callgraph::Kind::kRegion) ||
        name.size() > 50 || name.starts_with('-'))
      continue;
    steps.push_back("ticktree callers " + shell_word(name) + trace);
    break;
  }
  const std::string& program = profile.processes.front().program;
  steps.push_back("ticktree report -o " +
                  shell_word((program.empty() ? "report" : program) + ".html") + trace);

  if (profile.slowdown > 4.0 / 3 &&
      !profile.diagnostics.count(trace::Diagnostic::kMutedFunctions)) {
    out << '\n'
        << options.terminal.warning(wrapped(
               fmt::format("The hooks made the program about {:.1f} times as slow. `ticktree run "
                           "--adaptive` "
                           "runs at nearly full speed, with the same counts and truer times.",
                           profile.slowdown),
               options.terminal.width, 0))
        << '\n';
  }

  std::size_t length = 0;
  for (const std::string& step : steps) length += columns_of(step) + 3;
  out << "\nNext: ";
  for (std::size_t i = 0; i < steps.size(); ++i)
    out << (i == 0 ? "" : length + 3 > options.terminal.width ? "\n      " : " | ") << steps[i];
  out << '\n';
}

}  // namespace ticktree::report
