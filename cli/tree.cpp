#include <iostream>

#include "cli/reading.h"

namespace ticktree::cli {
namespace {

class Tree : public Command {
 public:
  Tree()
      : Command("tree", "The call tree",
                "  ticktree tree --depth 4\n"
                "  ticktree tree --inverted --min-share 5\n"
                "  ticktree tree --collect Scene::render") {}

  void declare(Options& options) override {
    options.flag("--inverted", view_.is_inverted,
                 "Start from where the time is spent, with callers beneath");
    options.count("--depth", view_.depth, "Show this many levels");
    options.percent("--min-share", view_.min_share, "Merge branches with less of the time (0.5)");
    options.choice("--sort", {"total", "self", "calls", "allocations", "bytes", "name"}, view_.sort,
                   "Order by");
    options.flag("--wide", view_.is_wide, "Also show each node's own allocations");
    options.flag("--by-thread", by_thread_, "One tree for each thread");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    Reading reading = reader_.open();
    const report::ViewOptions view = reader_.view(view_);
    show(reading, by_thread_, view, [&view](const callgraph::Profile& profile) {
      report::write_tree(profile, view, std::cout);
    });
    return 0;
  }

 private:
  ReaderOptions reader_;
  report::ViewOptions view_ = {.sort = "total", .min_share = 0.5};
  bool by_thread_ = false;
};

}  // namespace

std::unique_ptr<Command> make_tree() { return std::make_unique<Tree>(); }

}  // namespace ticktree::cli
