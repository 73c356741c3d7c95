// Sets the environment, waits for the program, seals what it wrote, and prints a summary.
#include <fmt/format.h>

#include <iostream>
#include <sstream>
#include <thread>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/sealing.h"
#include "callgraph/rules/config_text.h"
#include "cli/console.h"
#include "cli/diagnosis.h"
#include "cli/installation.h"
#include "cli/os.h"
#include "cli/planner.h"
#include "cli/raw_folder.h"
#include "cli/resolver.h"
#include "report/style/units.h"
#include "report/text/memory.h"
#include "report/text/view.h"
#include "report/text/waits.h"
#include "symbolizer/objects/linkage.h"
#include "trace/error.h"
#include "trace/os.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSummaryRows = 12;

std::optional<std::string> job_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (auto rank = os::variable(name)) return rank;
  }
  return std::nullopt;
}

// "app.ticks" with "7" gives "app.7.ticks".
fs::path tagged(const fs::path& trace, const std::string& tag) {
  std::string name = trace.string();
  if (name.ends_with(".ticks")) name.resize(name.size() - 6);
  return fmt::format("{}.{}.ticks", name, tag);
}

// Or the next command would take it for this run's.
void set_earlier_trace_aside(const fs::path& trace) {
  std::error_code error;
  fs::rename(trace, fs::path(trace) += ".old", error);
  if (!error) tell(fmt::format("the trace of an earlier run is now {}.old.", trace.string()));
}

class Run : public Command {
 public:
  Run()
      : Command("run", "Record a program and its children, and show where the time went",
                "  ticktree run ./app input.txt\n"
                "  ticktree run --collect Scene::render --skip 'log_*' ./game\n"
                "  ticktree run --mode flight -o crash.ticks -- ./server --port 8080") {
    rest_name = "[--] PROGRAM ARGS...";
  }

  void declare(Options& options) override {
    options.text("-o,--output", "TRACE", output_, "The trace to write; by default PROGRAM.ticks");
    options.flag("-q,--quiet", is_quiet_, "Print only warnings");
    recording_.declare(options);
    declare_search_paths(options, search_);
  }

  int run() override {
    recording_.complete();
    if ((recording_.follows_heap || recording_.follows_waits || recording_.follows_libraries) &&
        symbolizer::Linkage(os::find_program(rest[0]).string()).is_static())
      throw Error(
          "--memory, --leaks, --waits, --imports and --exports cannot see into a static program. "
          "Link it dynamically.",
          Error::kWrongUsage);
    const RawFolder folder = claim_folder();
    const os::Outcome outcome = launch(folder);
    if (!outcome.signal.empty())
      tell(fmt::format("{} {} {}.", rest[0],
                       os::kIsWindows ? "ended with" : "was ended by a signal:", outcome.signal));
    try {
      finish(folder, outcome);
    } catch (const std::exception& error) {
      // The status is the program's, whatever became of its trace.
      tell(error.what());
      if (folder.has_traces())
        tell(fmt::format("the raw trace is kept: read or seal {}.", raw_name(folder)));
    }
    return outcome.status;
  }

 private:
  static std::string raw_name(const RawFolder& folder) {
    return report::shell_word(folder.trace.string() + RawFolder::kExtension);
  }

  RawFolder claim_folder() {
    if (output_.empty()) output_ = os::variable("TICKTREE_OUTPUT").value_or("");
    fs::path program = fs::path(rest[0]).filename();
    if (os::kIsWindows && callgraph::lower_case(program.extension().string()) == ".exe")
      program = program.stem();
    fs::path trace = output_.empty() ? program += ".ticks" : fs::path(output_);
    if (const auto rank = job_rank())
      trace = tagged(trace, fmt::format("{}.rank{}", os::host_name(), *rank));
    std::optional<RawFolder> folder = RawFolder::claim(trace);
    for (std::uint32_t number = trace::own_process_id(); !folder; ++number) {
      const fs::path other = tagged(trace, std::to_string(number));
      if (!fs::exists(other)) folder = RawFolder::claim(other);
    }
    if (folder->trace != trace)
      tell(fmt::format("another run is using {}; writing {}.", trace.string(),
                       folder->trace.string()));
    if (folder->has_traces()) recover(*folder);
    for (const fs::path& stale : trace::raw_files_in(folder->path)) fs::remove(stale);
    return *folder;
  }

  // What an interrupted run or a daemon left becomes the trace that this run then keeps as .old.
  void recover(const RawFolder& folder) const {
    tell(fmt::format("sealing what an earlier run left in {}.", raw_name(folder)));
    callgraph::Recording left({folder.path}, make_resolver(search_), progress_bar("Sealing"));
    callgraph::seal(left, folder.trace, {.keeps_old = true});
  }

  os::Outcome launch(const RawFolder& folder) const {
    try {
      std::map<std::string, std::string> variables = recording_.variables();
      variables["TICKTREE_OUTPUT"] = fs::absolute(folder.trace).string();
      variables["TICKTREE_RAW_FOLDER"] = folder.path.string();
      const fs::path program = os::find_program(rest[0]);
      if (!recording_.rules.empty())
        variables["TICKTREE_RULES"] = folder.add_file("rules", recording_.rules.text()).string();
      if (!program.empty() && (!recording_.rules.empty() || recording_.slowest))
        variables["TICKTREE_PLAN"] =
            folder.add_file("plan", make_plan(recording_, program, search_)).string();
      try {
        folder.add_file("usage", std::string(sizeof(std::uint64_t), '\0'));
      } catch (const Error&) {
        // On a full disk the program still runs, and each process keeps to the size limit alone.
      }
      os::add_preloads({shared_runtime()}, variables);
      if (recording_.follows_waits) os::add_preloads({waits_library()}, variables);
      if (recording_.follows_heap) os::add_preloads({heap_library()}, variables);
      // First of all, so that RTLD_NEXT from there finds every other library.
      if (recording_.follows_libraries) os::add_preloads({imports_library()}, variables);
      return os::run_and_wait(rest, variables);
    } catch (const std::exception&) {
      RawFolder::remove(folder.path);
      throw;
    }
  }

  void explain_nothing(const RawFolder& folder) const {
    if (!fs::exists(folder.path))
      return tell(fmt::format("{} was deleted while the program ran, and the trace with it.",
                              raw_name(folder)));
    const bool has_tried = !trace::raw_files_in(folder.path).empty();
    RawFolder::remove(folder.path);
    if (has_tried)
      return tell(
          "no trace could be written. Free some space, raise `ulimit -f`, or choose another place "
          "with -o.");
    if (recording_.follows_libraries)
      return tell(fmt::format("{} made no call that --imports or --exports chose. {}", rest[0],
                              os::kIsWindows
                                  ? "`dumpbin /imports` or `objdump -p` lists what it imports."
                                  : "`nm -DCu` lists what it imports, and `ldd` its libraries."));
    const std::string cause = find_obstacle(rest[0]).value_or(
        "It is linked with the hooks. Were its sources compiled with `ticktree cc` too?\nIf so, it "
        "ended before any such call, or could not create a file. Try `ticktree doctor`.");
    tell(fmt::format("{} made no instrumented calls.\n{}", rest[0], cause));
  }

  void finish(const RawFolder& folder, const os::Outcome& outcome) const {
    // Children that are on their way out get a moment.
    for (int attempt = 0; attempt < 20 && folder.is_being_written(); ++attempt)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    const bool lives_on = folder.is_being_written();
    if (!folder.has_traces()) {
      explain_nothing(folder);
      return set_earlier_trace_aside(folder.trace);
    }

    const callgraph::Resolver resolver = make_resolver(search_);
    callgraph::Recording raw({folder.path}, resolver, progress_bar("Sealing"));
    callgraph::seal(
        raw, folder.trace,
        {.keeps_old = true, .ending = {{outcome.pid, outcome.status, outcome.unix_ns}}});
    // Freeing gigabytes of cached pages takes a while.
    std::jthread remover([&] {
      if (!lives_on) RawFolder::remove(folder.path);
    });
    callgraph::Recording sealed({folder.trace}, resolver);
    print_summary(callgraph::build_profile(sealed, {}), folder.trace);
    if (lives_on) {
      tell(
          fmt::format("a process is still running, and goes on recording in {0}.\nRead that folder "
                      "at any time, and once "
                      "the process has ended: ticktree seal {0}",
                      raw_name(folder)));
    }
  }

  void print_summary(const callgraph::Profile& profile, const fs::path& trace) const {
    report::ViewOptions view = {.terminal = standard_error(), .limit = kSummaryRows};
    if (trace.has_parent_path() || trace.extension() != ".ticks") view.trace_name = trace.string();
    // In one piece, since other ranks may be printing too. Of a job, only the first says it all.
    std::ostringstream out;
    const bool is_brief = is_quiet_ || job_rank().value_or("0") != "0";
    if (!is_brief) {
      report::write_headline(profile, view, out << '\n');
      if (!profile.rows.empty() || !profile.heap) report::write_top(profile, view, out);
      report::write_waits_summary(profile, view, out);
      report::write_memory_summary(profile, view, out);
    }
    report::write_diagnostics(is_brief ? profile.diagnostics.losses() : profile.diagnostics,
                              view.terminal, out);
    if (!is_quiet_)
      out << fmt::format("\nSaved {} ({}).", report::printable(trace.string()),
                         report::bytes_text(fs::file_size(trace)));
    if (!is_brief && profile.rows.empty() && profile.heap)
      out << '\n';
    else if (!is_brief)
      report::write_next_steps(profile, view, out);
    std::cerr << out.str() + (is_brief && !is_quiet_ ? "\n" : "");
  }

  std::string output_;
  bool is_quiet_ = false;
  RecordingOptions recording_;
  symbolizer::SearchPaths search_;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<Run>(); }

}  // namespace ticktree::cli
