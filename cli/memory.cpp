#include "report/text/memory.h"

#include <iostream>

#include "cli/common/reading.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

class Memory : public ViewCommand {
 public:
  Memory()
      : ViewCommand("memory", "Allocations by function, call path, tag, heap or size",
                    "  ticktree memory\n"
                    "  ticktree memory --by path --sort peak\n"
                    "  ticktree memory --sort unfreed --from 'level start' --to 'level end'",
                    {.limit = 20, .depth = 6}) {}

  void declare_own(Options& options) override {
    options.choice("--by", report::memory_groupings(), memory_.by, "Group by");
    options.choice("--sort", report::memory_sort_keys(), memory_.sort, "Order by");
    declare_limit(options, "rows");
    options.count("--depth", view.depth, "Show this many frames of a path (6); 0 for all");
    options.flag("--system", memory_.shows_system, "Show the frames of system libraries too");
  }

  int show(Reading& reading) override {
    memory_.has_window = reading.query.has_window();
    const callgraph::Profile profile = reading.profile();
    if (memory_.sort == "lost" && !report::require_heap(profile).is_scanned())
      throw Error(
          "only a scan at exit finds lost blocks. Record with `ticktree run --leaks`, or use "
          "--sort unfreed.");
    report::write_memory(profile, memory_, view, std::cout);
    return 0;
  }

 private:
  report::MemoryOptions memory_;
};

}  // namespace

std::unique_ptr<Command> make_memory() { return std::make_unique<Memory>(); }

}  // namespace ticktree::cli
