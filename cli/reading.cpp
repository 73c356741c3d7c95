#include "cli/reading.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "callgraph/timeline.h"
#include "callgraph/typed_text.h"
#include "cli/console.h"
#include "cli/resolver.h"
#include "report/labels.h"
#include "report/units.h"
#include "trace/error.h"
#include "trace/os.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;
using callgraph::Rules;

// Or the folder of a run that is still going, or was interrupted.
fs::path newest_trace() {
  fs::path newest;
  fs::file_time_type newest_time = fs::file_time_type::min();
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(".", error)) {
    const std::string name = entry.path().filename().string();
    const bool is_trace = entry.is_directory(error)
                              ? name.ends_with(".ticks.raw") && !trace::raw_files_in(name).empty()
                              : name.ends_with(".ticks");
    if (!is_trace || entry.last_write_time(error) < newest_time) continue;
    newest = name;
    newest_time = entry.last_write_time(error);
  }
  if (newest.empty())
    throw Error(
        "there is no *.ticks file in this folder. Name a trace, or record one with `ticktree run "
        "PROGRAM`.");
  return newest;
}

}  // namespace

void declare_rules(Options& options, Rules& rules) {
  options.group = "Collector rules";
  const auto add_rule = [&](Rules::Action action, const std::string& help) {
    const std::string name = "--" + std::string(keyword_of(action));
    options
        .add({name, "PATTERN", help,
              [&rules, action, name](const std::string& pattern) {
                rules.add(action, pattern, name);
              }})
        .repeats = true;
  };
  add_rule(Rules::Action::kCollect, "Collect this function or region, and all beneath it");
  add_rule(Rules::Action::kSkip, "Leave it out, with all beneath it");
  add_rule(Rules::Action::kHide, "Fold it alone into its caller; also file:GLOB, module:GLOB");
  options.add({"--default",
               "on|off",
               "Whether to collect where no rule says",
               [&rules](const std::string& word) { rules.set_default(word, "--default"); },
               {"on", "off"}});
  options
      .add({"--rules", "FILE", "Read such rules from a file",
            [&rules](const std::string& path) {
              rules.parse(callgraph::read_typed_file(path, Rules::kMaxBytes), path);
            }})
      .repeats = true;
}

void ReaderOptions::declare(Options& options) {
  options.group = "What to look at";
  options.text("--from", "MOMENT", from_, "Start at a marker (NAME, or NAME#3) or a time (1.5s)");
  options.text("--to", "MOMENT", to_, "Stop at one");
  options.list("--thread", "NAME", query_.threads, "Only threads of this name, glob or id");
  options.list("--process", "NAME", query_.processes, "Only this program, glob, pid or rank:N");
  options.flag("--no-fold", no_fold_, "Show the standard library's functions too");
  options.count("--roll-up", region_levels_,
                "Merge regions into the first N levels of their names");
  options.flag("--raw", query_.is_raw, "Show times as measured, with the hooks' cost");
  options.flag("--replay", query_.replays, "Work from the calls, not from a sealed trace's totals");
  declare_rules(options, query_.rules);
  declare_search_paths(options, search_);
}

void ReaderOptions::declare_traces(Options& options) {
  options.list("TRACE", "TRACE", traces, "Traces to merge; by default the newest *.ticks here");
}

Reading ReaderOptions::open(const std::vector<std::string>& paths) const {
  const std::vector<fs::path> files = paths.empty()
                                          ? std::vector{newest_trace()}
                                          : std::vector<fs::path>(paths.begin(), paths.end());
  Reading reading = {{files, make_resolver(search_), progress_bar("Reading")}, query_};
  callgraph::Query& query = reading.query;
  query.folds_standard_library = !no_fold_;
  query.region_levels = static_cast<unsigned>(region_levels_);
  if (!from_.empty()) query.from_ns = callgraph::find_moment(reading.recording, from_, 0);
  if (!to_.empty())
    query.to_ns =
        callgraph::find_moment(reading.recording, to_, query.from_ns.value_or(0) + (from_ == to_));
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
  for (const std::string& path : paths.empty() ? std::vector{newest_trace().string()} : paths) {
    Reading reading = open({path});
    profiles.push_back(callgraph::build_profile(reading.recording, reading.query));
    for (const trace::Diagnostics::Entry& loss : profiles.back().diagnostics.losses().entries())
      tell(path + ": " + loss.message);
  }
  return profiles;
}

report::ViewOptions ReaderOptions::view(report::ViewOptions options) const {
  options.terminal = standard_output();
  if (traces.size() == 1) options.trace_name = traces[0];
  return options;
}

void show(Reading& reading, bool by_thread, const report::ViewOptions& options,
          const std::function<void(const callgraph::Profile&)>& write) {
  const callgraph::Profile merged = callgraph::build_profile(reading.recording, reading.query);
  report::write_headline(merged, options, std::cout);
  if (!by_thread) write(merged);
  bool is_first = true;
  for (const callgraph::Profile& profile :
       by_thread ? callgraph::build_thread_profiles(reading.recording, reading.query)
                 : std::vector<callgraph::Profile>()) {
    const callgraph::ThreadInfo& thread = profile.threads[0];
    const std::string label = report::thread_label(thread, profile.processes[thread.process],
                                                   profile.processes.size() > 1);
    std::cout << (is_first ? "" : "\n") << options.terminal.bold(report::printable(label))
              << fmt::format(": {}, {}\n", report::time_text(thread.total_ns),
                             report::counted(thread.calls, "call"));
    is_first = false;
    write(profile);
  }
  report::write_diagnostics(merged.diagnostics, options.terminal, std::cout);
}

void write_output(const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (path.empty() || path == "-") return write(std::cout);
  // A device, pipe or link is written through; renaming would replace it.
  std::error_code error;
  const fs::file_type type = fs::symlink_status(path, error).type();
  const bool is_plain = type == fs::file_type::not_found || type == fs::file_type::regular;
  const fs::path temporary =
      is_plain ? fmt::format("{}.{}.partial", path, trace::own_process_id()) : path;
  const std::shared_ptr<void> remover(nullptr, [&](void* /*unused*/) {
    if (is_plain) fs::remove(temporary, error);
  });
  std::ofstream out(temporary, std::ios::binary);
  if (out) write(out);
  if (out) out.close();
  if (!out)
    throw Error(fmt::format("cannot write {}: {}. Choose another place with -o.", path,
                            std::strerror(errno)));
  if (is_plain) fs::rename(temporary, path);
}

}  // namespace ticktree::cli
