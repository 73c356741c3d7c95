// seal and merge: the same work, on each trace by itself or on all together.
#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/sealing.h"
#include "cli/console.h"
#include "cli/os.h"
#include "cli/raw_folder.h"
#include "cli/resolver.h"
#include "report/style/units.h"
#include "report/text/view.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;

void tell_result(const fs::path& path, const symbolizer::SearchPaths& search) {
  callgraph::Recording sealed({path}, make_resolver(search));
  const callgraph::Profile profile = callgraph::build_profile(sealed, {});
  std::cout << fmt::format("{}: {} in {}\n", report::printable(path.string()),
                           report::counted(profile.calls, "call"),
                           report::bytes_text(fs::file_size(path)));
  report::write_diagnostics(profile.diagnostics, standard_output(), std::cout);
}

class Seal : public Command {
 public:
  Seal()
      : Command("seal", "Compress raw traces and embed their names, so that they open anywhere",
                "  ticktree seal app.4711.ticks\n"
                "  ticktree seal app.ticks.raw      # the folder of a run; writes app.ticks") {}

  void declare(Options& options) override {
    options.list("TRACE", "TRACE", traces_, "Raw traces, each sealed in place").is_required = true;
    declare_search_paths(options, search_);
  }

  int run() override {
    for (const std::filesystem::path& path : os::expand_wildcards(traces_)) seal_one(path.string());
    return 0;
  }

 private:
  void seal_one(fs::path path) const {
    if (!path.has_filename()) path = path.parent_path();
    const bool is_folder = fs::is_directory(path);
    if (is_folder && path.extension() != RawFolder::kExtension)
      throw Error(fmt::format("{} is a folder, and not that of a run. Name the traces in it.",
                              path.string()));
    callgraph::Recording recording({path}, make_resolver(search_), progress_bar("Sealing"));
    const auto running = std::ranges::find(recording.processes, true, &trace::Process::is_running);
    if (running != recording.processes.end()) {
      throw Error(fmt::format(
          "process {0} is still writing {1}. Wait for it, or use `ticktree snapshot {0}`.",
          running->header.pid, path.string()));
    }
    const fs::path output = is_folder ? fs::path(path).replace_extension() : fs::canonical(path);
    // What could not be read may still be of use to somebody.
    callgraph::seal(recording, output,
                    {.keeps_old = is_folder || !recording.damage.entries().empty()});
    if (is_folder) RawFolder::remove(path);
    tell_result(is_folder ? output : path, search_);
  }

  std::vector<std::string> traces_;
  symbolizer::SearchPaths search_;
};

class Merge : public Command {
 public:
  Merge()
      : Command("merge", "Write several traces as one, which can be merged again",
                "  ticktree merge -o job.ticks app.*.rank*.ticks") {}

  void declare(Options& options) override {
    options.text("-o,--output", "TRACE", output_, "The trace to write").is_required = true;
    options.list("TRACE", "TRACE", traces_, "Raw or sealed traces").is_required = true;
    declare_search_paths(options, search_);
  }

  int run() override {
    callgraph::Recording recording(os::expand_wildcards(traces_), make_resolver(search_),
                                   progress_bar("Merging"));
    callgraph::seal(recording, output_, {.keeps_old = true});
    tell_result(output_, search_);
    return 0;
  }

 private:
  std::string output_;
  std::vector<std::string> traces_;
  symbolizer::SearchPaths search_;
};

}  // namespace

std::unique_ptr<Command> make_seal() { return std::make_unique<Seal>(); }
std::unique_ptr<Command> make_merge() { return std::make_unique<Merge>(); }

}  // namespace ticktree::cli
