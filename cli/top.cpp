#include <iostream>

#include "callgraph/model/sorting.h"
#include "cli/common/reading.h"
#include "cli/live.h"

namespace ticktree::cli {
namespace {

class Top : public ViewCommand {
 public:
  Top()
      : ViewCommand("top", "Statistics per function",
                    "  ticktree top\n"
                    "  ticktree top --sort p99 --wide --thread 'worker-*' app.ticks\n"
                    "  ticktree top --live $(pidof server)",
                    {.limit = 30}) {}

  void declare_own(Options& options) override {
    options.choice("--sort", callgraph::row_sort_keys(), view.sort, "Order by");
    declare_limit(options, "rows");
    options.percent("--min-share", view.min_share, "Leave out functions with less of the time");
    options.flag("--wide", view.is_wide,
                 "Also show min, mean, max, and totals of memory and waits");
    declare_by_thread(options, "table");
    options.flag("--live", is_live_,
                 "Redraw the last few seconds of a running program, given by its PID");
  }

  int run() override {
    if (!is_live_) return ViewCommand::run();
    show_live(reader, reader.view(view));
    return 0;
  }

  int show(Reading& reading) override {
    return show_threads(reading, report::Topic::kFunctions,
                        [this](const callgraph::Profile& profile) {
                          report::write_top(profile, view, std::cout);
                          report::write_spread(profile, view, std::cout);
                        });
  }

 private:
  bool is_live_ = false;
};

}  // namespace

std::unique_ptr<Command> make_top() { return std::make_unique<Top>(); }

}  // namespace ticktree::cli
