#include "report/memory.h"

#include <iostream>

#include "cli/reading.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

class Memory : public Command {
 public:
  Memory()
      : Command("memory", "Allocations by function, call path, tag, heap or size",
                "  ticktree memory\n"
                "  ticktree memory --by path --sort peak\n"
                "  ticktree memory --sort unfreed --from 'level start' --to 'level end'") {}

  void declare(Options& options) override {
    options.choice("--by", report::memory_groupings(), memory_.by, "Group by");
    options.choice("--sort", report::memory_sort_keys(), memory_.sort, "Order by");
    options.count("-n,--limit", view_.limit, "Show this many rows (20); 0 for all");
    options.count("--depth", view_.depth, "Show this many frames of a path (6); 0 for all");
    options.flag("--system", memory_.shows_system, "Show the frames of system libraries too");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    Reading reading = reader_.open();
    memory_.has_window = reading.query.has_window();
    const callgraph::Profile profile = callgraph::build_profile(reading.recording, reading.query);
    if (memory_.sort == "lost" && !report::require_heap(profile).is_scanned())
      throw Error(
          "only a scan at exit finds lost blocks. Record with `ticktree run --leaks`, or use "
          "--sort unfreed.");
    report::write_memory(profile, memory_, reader_.view(view_), std::cout);
    return 0;
  }

 private:
  ReaderOptions reader_;
  report::ViewOptions view_ = {.limit = 20, .depth = 6};
  report::MemoryOptions memory_;
};

}  // namespace

std::unique_ptr<Command> make_memory() { return std::make_unique<Memory>(); }

}  // namespace ticktree::cli
