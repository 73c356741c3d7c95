// run: records a program through recorder::Run, and prints a summary.
#include "recorder/launch/run.h"

#include <fmt/format.h>

#include "cli/common/console.h"
#include "cli/common/shared_options.h"
#include "cli/common/summary.h"
#include "platform/environment.h"
#include "report/style/units.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;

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
    if (request_.options.records_nothing()) recorder::run_unrecorded(request_, tell);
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
      run.seal([&](callgraph::Recording& sealed) { print_summary(sealed, trace, is_quiet_); });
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

  recorder::RunRequest request_;
  bool is_quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<Run>(); }

}  // namespace ticktree::cli
