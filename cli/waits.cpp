#include "report/text/waits.h"

#include <iostream>

#include "cli/common/reading.h"

namespace ticktree::cli {
namespace {

class Waits : public ViewCommand {
 public:
  Waits()
      : ViewCommand("waits", "Where threads waited, who held their locks, and what files they used",
                    "  ticktree waits\n"
                    "  ticktree waits --thread 'worker-*' --from 1.5s --to 2s",
                    {.limit = 15}) {}

  void declare_own(Options& options) override { declare_limit(options, "rows of each table"); }

  int show(Reading& reading) override {
    report::write_waits(reading.profile(), view, std::cout);
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> make_waits() { return std::make_unique<Waits>(); }

}  // namespace ticktree::cli
