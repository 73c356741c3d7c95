#include <iostream>

#include "callgraph/model/sorting.h"
#include "cli/common/reading.h"

namespace ticktree::cli {
namespace {

class Tree : public ViewCommand {
 public:
  Tree()
      : ViewCommand("tree", "The call tree",
                    "  ticktree tree --depth 4\n"
                    "  ticktree tree --inverted --min-share 5\n"
                    "  ticktree tree --collect Scene::render",
                    {.sort = "total", .min_share = 0.5}) {}

  void declare_own(Options& options) override {
    options.flag("--inverted", view.is_inverted,
                 "Start from where the time is spent, with callers beneath");
    options.count("--depth", view.depth, "Show this many levels");
    options.percent("--min-share", view.min_share, "Merge branches with less of the time (0.5)");
    options.choice("--sort", callgraph::tree_sort_keys(), view.sort, "Order by");
    options.flag("--wide", view.is_wide, "Also show each node's own memory and waits");
    declare_by_thread(options, "tree");
  }

  int show(Reading& reading) override {
    return show_threads(reading, report::Topic::kPaths, [this](const callgraph::Profile& profile) {
      report::write_tree(profile, view, std::cout);
    });
  }
};

}  // namespace

std::unique_ptr<Command> make_tree() { return std::make_unique<Tree>(); }

}  // namespace ticktree::cli
