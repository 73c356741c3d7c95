// seal and merge: the same work, on each trace by itself or on all together.
#include <fmt/format.h>

#include <iostream>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/sealing.h"
#include "cli/common/console.h"
#include "cli/common/shared_options.h"
#include "recorder/launch/traces.h"
#include "recorder/resolve/resolver.h"
#include "report/style/units.h"
#include "report/text/view.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;

void tell_result(const fs::path& path, const symbolizer::SearchPaths& search) {
  callgraph::Recording sealed({path}, recorder::make_resolver(search));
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
    const callgraph::Resolver resolver = recorder::make_resolver(search_);
    for (const fs::path& raw : recorder::find_traces(traces_, tell))
      tell_result(recorder::seal_in_place(raw, resolver, progress_bar("Sealing")), search_);
    return 0;
  }

 private:
  std::vector<std::string> traces_;
  symbolizer::SearchPaths search_;
};

class Merge : public Command {
 public:
  Merge()
      : Command("merge", "Write several traces as one, which can be merged again",
                "  ticktree merge -o job.ticks app.*.rank*.ticks\n"
                "  ticktree merge --no-args -o shared.ticks app.ticks") {}

  void declare(Options& options) override {
    options.text("-o,--output", "TRACE", output_, "The trace to write").is_required = true;
    options.flag("--no-args", drops_data_, "Leave out arguments, results and logged text");
    options.list("TRACE", "TRACE", traces_, "Raw or sealed traces").is_required = true;
    declare_search_paths(options, search_);
  }

  int run() override {
    callgraph::Recording recording(recorder::find_traces(traces_, tell),
                                   recorder::make_resolver(search_), progress_bar("Merging"));
    callgraph::seal(recording, output_, {.keeps_old = true, .drops_data = drops_data_});
    tell_result(output_, search_);
    return 0;
  }

 private:
  std::string output_;
  bool drops_data_ = false;
  std::vector<std::string> traces_;
  symbolizer::SearchPaths search_;
};

}  // namespace

std::unique_ptr<Command> make_seal() { return std::make_unique<Seal>(); }
std::unique_ptr<Command> make_merge() { return std::make_unique<Merge>(); }

}  // namespace ticktree::cli
