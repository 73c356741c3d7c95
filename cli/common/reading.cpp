#include "cli/common/reading.h"

#include <fmt/format.h>

#include <iostream>
#include <span>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/model/sorting.h"
#include "callgraph/replay/moments.h"
#include "callgraph/replay/threads.h"
#include "cli/common/console.h"
#include "cli/common/shared_options.h"
#include "recorder/launch/traces.h"
#include "recorder/resolve/resolver.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "trace/error.h"

namespace ticktree::cli {

namespace fs = std::filesystem;

void ReaderOptions::declare(Options& options) {
  options.group = "What to look at";
  const std::size_t first = options.all.size();
  options.text("--from", "MOMENT", from_,
               "Start at a marker (NAME, or NAME#3) or a time (1.5s; -5s from the end)");
  options.text("--to", "MOMENT", to_, "Stop at a marker or a time");
  options.text("--since", "SNAPSHOT", since_,
               "Start where an earlier snapshot of the same run ends");
  options.list("--thread", "NAME", query_.threads, "Only threads of this name, glob or id");
  options.list("--process", "NAME", query_.processes, "Only this program, glob, pid or rank:N");
  options.flag("--no-fold", no_fold_,
               "Show the standard library, and libraries that samples fell in");
  options.flag("--inlined", query_.shows_inlined,
               "Show the inlined functions that samples fell in");
  options.flag("--cpu", query_.is_running_time,
               "Running time only: leave out blocked and preempted time");
  options.count("--roll-up", region_levels_,
                "Merge regions into the first N levels of their names");
  options.flag("--no-args", query_.omits_data, "Leave out arguments, results and logged text");
  options.flag("--raw", query_.is_raw, "Show times as measured, with the hooks' cost");
  options.flag("--replay", query_.replays, "Work from the calls, not from a sealed trace's totals");
  declare_rules(options, query_.rules);
  declare_search_paths(options, search_);
  for (Option& option : std::span(options.all).subspan(first)) remember_uses(option);
}

void ReaderOptions::remember_uses(Option& option) {
  const bool is_window =
      option.names == "--from" || option.names == "--to" || option.names == "--since";
  std::string& typed = is_window ? window_ : filters_;
  option.take = [&typed, take = option.take, name = option.names,
                 value_name = option.value_name](const std::string& value) {
    take(value);
    const bool is_path = value_name == "FILE" || value_name == "FOLDER" || name == "--since";
    typed.append(" ").append(name);
    if (!value_name.empty())
      typed.append(" ").append(report::shell_word(is_path ? fs::absolute(value).string() : value));
  };
}

void ReaderOptions::declare_traces(Options& options) {
  options.list("TRACE", "TRACE", traces, "Traces to merge; by default the newest *.ticks here");
}

callgraph::Query ReaderOptions::plain_query() const {
  callgraph::Query query = query_;
  query.folds_standard_library = !no_fold_;
  query.region_levels = static_cast<unsigned>(region_levels_);
  return query;
}

bool ReaderOptions::start_after(const std::string& snapshot, Reading& reading) {
  auto earlier = std::make_shared<callgraph::Recording>(recorder::find_traces({snapshot}, tell),
                                                        reading.recording.resolve);
  if (!callgraph::is_earlier_snapshot(*earlier, reading.recording)) return false;
  callgraph::start_after(std::move(earlier), reading.recording, reading.query);
  return true;
}

Reading ReaderOptions::open(const std::vector<std::string>& paths) const {
  const std::vector<fs::path> files = recorder::find_traces(paths, tell);
  Reading reading = {
      {files, recorder::make_resolver(search_), progress_bar("Reading")}, plain_query(), files};
  callgraph::Query& query = reading.query;
  if (!since_.empty()) {
    if (!from_.empty())
      throw Error("--since and --from both say where to start. Give one.", Error::kWrongUsage);
    if (!start_after(since_, reading))
      throw Error(
          fmt::format("{} is not an earlier snapshot of the run in {}. To compare two runs, use "
                      "`ticktree diff`.",
                      since_, files[0].string()));
  }
  if (!from_.empty()) query.from_ns = callgraph::find_moment(reading.recording, from_, 0);
  const bool is_one_marker = from_ == to_ || from_.starts_with(to_ + "#");
  if (!to_.empty())
    query.to_ns =
        callgraph::find_moment(reading.recording, to_, query.from_ns.value_or(0) + is_one_marker);
  if (const auto end = callgraph::end_of(reading.recording, query.from_ns.value_or(0));
      end < query.from_ns) {
    throw Error(fmt::format("--from ({}) comes after the end of the trace ({}).",
                            report::time_text(*query.from_ns), report::time_text(end)),
                Error::kWrongUsage);
  }
  if (query.from_ns && query.to_ns && *query.to_ns < *query.from_ns) {
    throw Error(fmt::format("--to ({}) comes before --from ({}).", report::time_text(*query.to_ns),
                            report::time_text(*query.from_ns)),
                Error::kWrongUsage);
  }
  callgraph::check_filters(reading.recording, query);
  return reading;
}

std::vector<callgraph::Profile> ReaderOptions::profile_each(
    const std::vector<std::string>& paths) const {
  std::vector<callgraph::Profile> profiles;
  for (const std::string& path :
       paths.empty() ? std::vector{recorder::newest_trace().string()} : paths) {
    Reading reading = open({path});
    reading.query.explains_waits = false;
    profiles.push_back(callgraph::build_profile(reading.recording, reading.query));
    const trace::Diagnostics missing = profiles.back().diagnostics.losses(
        {trace::Diagnostic::kRecentPastOnly, trace::Diagnostic::kStillRecording});
    for (const trace::Diagnostics::Entry& entry : missing.entries())
      tell(path + ": " + entry.message);
  }
  return profiles;
}

report::ViewOptions ReaderOptions::view(report::ViewOptions options) const {
  options.terminal = standard_output();
  if (traces.size() == 1) options.trace_name = traces[0];
  return options;
}

report::ViewOptions ReaderOptions::view(report::ViewOptions options, const Reading& reading) const {
  options.source_arguments = filters_;
  for (const fs::path& file : reading.files)
    options.source_arguments.append(" ").append(report::shell_word(fs::absolute(file).string()));
  options.window_arguments = window_;
  return view(std::move(options));
}

void declare_conditions(Options& options, std::vector<std::string>& conditions) {
  options.list("--where", "CONDITION", conditions,
               "Only calls with this argument or value: 'NAME == X'; also != < > and ~ for a glob");
}

void ViewCommand::declare(Options& options) {
  declare_own(options);
  reader.declare(options);
  reader.declare_traces(options);
}

int ViewCommand::run() {
  Reading reading = reader.open();
  view = reader.view(view);
  return show(reading);
}

void ViewCommand::declare_limit(Options& options, const std::string& what) {
  options.count("-n,--limit", view.limit,
                fmt::format("Show this many {} ({}); 0 for all", what, view.limit));
}

void ViewCommand::declare_function(Options& options, std::string& function) {
  options.text("FUNCTION", "FUNCTION", function, "A function or region: a name or a glob")
      .is_required = true;
}

void ViewCommand::declare_by_thread(Options& options, const std::string& what) {
  options.flag("--by-thread", by_thread_, fmt::format("One {} for each thread", what));
}

int ViewCommand::show_threads(Reading& reading, report::Topic topic,
                              const std::function<void(const callgraph::Profile&)>& write) const {
  const callgraph::Profiles profiles =
      callgraph::build_trees(reading.recording, reading.query, by_thread_);
  const callgraph::Profile& merged = profiles.merged;
  callgraph::require_sort_key(merged, view.sort);
  report::write_headline(merged, view, std::cout);
  if (!by_thread_) write(merged);
  bool is_first = true;
  for (const callgraph::Profile& profile : profiles.threads) {
    const callgraph::ThreadInfo& thread = profile.threads[0];
    const std::string label =
        report::thread_label(thread, merged.processes[thread.process], merged.processes.size() > 1);
    std::cout << (is_first ? "" : "\n") << view.terminal.bold(report::printable(label))
              << fmt::format(": {}, {}\n", report::time_text(thread.total_ns),
                             report::counted(thread.calls, "call"));
    is_first = false;
    write(profile);
  }
  report::write_notes(merged.diagnostics, topic, view.terminal, std::cout);
  return 0;
}

}  // namespace ticktree::cli
