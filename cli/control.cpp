// snapshot, pause and resume: the commands for a program that is running.
#include <fmt/format.h>

#include <iostream>

#include "callgraph/aggregate/sealing.h"
#include "callgraph/replay/loaded_process.h"
#include "cli/common/console.h"
#include "cli/common/shared_options.h"
#include "recorder/attach/target.h"
#include "recorder/launch/traces.h"
#include "recorder/resolve/resolver.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;

class ControlCommand : public Command {
 protected:
  using Command::Command;

  void declare(Options& options) override {
    options.ordinal("PID", pid_, "The program, or the `ticktree run` that started it").is_required =
        true;
  }

  std::vector<fs::path> traces() const {
    return recorder::traces_of_process(static_cast<std::uint32_t>(pid_));
  }

  std::size_t pid_ = 0;
};

class Snapshot : public ControlCommand {
 public:
  Snapshot()
      : ControlCommand("snapshot", "Save what a running program has recorded so far",
                       "  ticktree snapshot 4711\n"
                       "  ticktree snapshot -o before-noon.ticks $(pidof server)") {}

  void declare(Options& options) override {
    ControlCommand::declare(options);
    options.text("-o,--output", "TRACE", output_,
                 "The trace to write; by default PROGRAM.PID.snapshot.ticks");
    declare_search_paths(options, search_);
  }

  int run() override {
    callgraph::Recording recording(traces(), recorder::make_resolver(search_),
                                   progress_bar("Sealing"));
    const callgraph::Query everything;
    const std::string program = callgraph::LoadedProcess(recording, everything, 0).info.program;
    for (int number = 1; output_.empty(); ++number) {
      const std::string path = fmt::format("{}.{}.snapshot{}.ticks", program, pid_,
                                           number > 1 ? fmt::format("-{}", number) : "");
      if (!fs::exists(path)) output_ = path;
    }
    callgraph::seal(recording, output_, {.keeps_old = true});
    std::cout << output_ << '\n';
    return 0;
  }

 private:
  std::string output_;
  symbolizer::SearchPaths search_;
};

class Switch : public ControlCommand {
 public:
  explicit Switch(bool pauses)
      : ControlCommand(pauses ? "pause" : "resume",
                       pauses ? "Stop collecting in a running program"
                              : "Start collecting in a running program",
                       "  ticktree run --paused ./server &\n"
                       "  ticktree resume $!; sleep 10; ticktree pause $!"),
        pauses_(pauses) {}

  int run() override {
    recorder::set_paused(static_cast<std::uint32_t>(pid_), pauses_);
    return 0;
  }

 private:
  bool pauses_;
};

}  // namespace

std::unique_ptr<Command> make_snapshot() { return std::make_unique<Snapshot>(); }
std::unique_ptr<Command> make_pause() { return std::make_unique<Switch>(true); }
std::unique_ptr<Command> make_resume() { return std::make_unique<Switch>(false); }

}  // namespace ticktree::cli
