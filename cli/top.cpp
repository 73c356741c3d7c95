#include <iostream>

#include "cli/reading.h"

namespace ticktree::cli {
namespace {

class Top : public Command {
 public:
  Top()
      : Command("top", "Statistics per function",
                "  ticktree top\n"
                "  ticktree top --sort p99 --wide --thread 'worker-*' app.ticks") {}

  void declare(Options& options) override {
    options.choice("--sort", report::sort_keys(), view_.sort, "Order by");
    options.count("-n,--limit", view_.limit, "Show this many rows (30); 0 for all");
    options.percent("--min-share", view_.min_share, "Leave out functions with less of the time");
    options.flag("--wide", view_.is_wide, "Also show min, mean and max");
    options.flag("--by-thread", by_thread_, "One table for each thread");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    Reading reading = reader_.open();
    const report::ViewOptions view = reader_.view(view_);
    show(reading, by_thread_, view, [&view](const callgraph::Profile& profile) {
      report::write_top(profile, view, std::cout);
      report::write_spread(profile, view, std::cout);
    });
    return 0;
  }

 private:
  ReaderOptions reader_;
  report::ViewOptions view_ = {.limit = 30};
  bool by_thread_ = false;
};

}  // namespace

std::unique_ptr<Command> make_top() { return std::make_unique<Top>(); }

}  // namespace ticktree::cli
