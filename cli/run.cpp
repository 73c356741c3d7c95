// run: records a program through recorder::Run, and prints a summary.
#include "recorder/launch/run.h"

#include <fmt/format.h>

#include <iostream>
#include <sstream>

#include "callgraph/aggregate/build_profile.h"
#include "cli/common/console.h"
#include "cli/common/shared_options.h"
#include "platform/environment.h"
#include "report/style/units.h"
#include "report/text/memory.h"
#include "report/text/view.h"
#include "report/text/waits.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSummaryRows = 12;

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
    options.text("-o,--output", "TRACE", request_.output,
                 "The trace to write; by default PROGRAM.ticks");
    options.flag("-q,--quiet", is_quiet_, "Print only warnings");
    declare_recording(options, request_.options);
    declare_search_paths(options, request_.search);
  }

  int run() override {
    request_.command = rest;
    request_.options.complete(tell);
    recorder::Run run(request_, tell, progress_bar("Sealing"));
    const platform::Outcome& outcome = run.launch();
    if (!outcome.signal.empty())
      tell(fmt::format(
          "{} {} {}.", rest[0],
          platform::kIsWindows ? "ended with" : "was ended by a signal:", outcome.signal));
    finish(run);
    if (outcome.was_interrupted) platform::end_as_interrupted();
    return outcome.status;
  }

 private:
  // Throws nothing: the exit status is the program's, whatever became of its trace.
  void finish(recorder::Run& run) const {
    const fs::path& trace = run.folder().trace;
    const std::string raw = report::shell_word(recorder::RawFolder::of(trace).string());
    try {
      run.seal([&](callgraph::Recording& sealed) {
        print_summary(callgraph::build_profile(sealed, {}), trace);
      });
      if (run.is_outlived())
        tell(fmt::format(
            "a process is still running, and goes on recording in {0}.\nRead that folder at any "
            "time, and once the process has ended: ticktree seal {0}",
            raw));
    } catch (const std::exception& error) {
      tell(error.what());
      if (run.folder().has_traces())
        tell(fmt::format("the raw trace is kept: read or seal {}.", raw));
    }
  }

  void print_summary(const callgraph::Profile& profile, const fs::path& trace) const {
    report::ViewOptions view = {.terminal = standard_error(), .limit = kSummaryRows};
    if (trace.has_parent_path() || trace.extension() != ".ticks") view.trace_name = trace.string();
    // In one piece, since other ranks may be printing too. Of a job, only the first says it all.
    std::ostringstream out;
    const bool is_brief = is_quiet_ || recorder::job_rank().value_or("0") != "0";
    if (!is_brief) {
      report::write_headline(profile, view, out << '\n');
      if (!profile.rows.empty() || !profile.heap) report::write_first_top(profile, view, out);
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

  recorder::RunRequest request_;
  bool is_quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<Run>(); }

}  // namespace ticktree::cli
