#include "report/waits.h"

#include <iostream>

#include "cli/reading.h"

namespace ticktree::cli {
namespace {

class Waits : public Command {
 public:
  Waits()
      : Command("waits", "Where threads waited, who held their mutexes, and what files they used",
                "  ticktree waits\n"
                "  ticktree waits --thread 'worker-*' --from 1.5s --to 2s") {}

  void declare(Options& options) override {
    options.count("-n,--limit", view_.limit, "Show this many rows of each table (15); 0 for all");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    Reading reading = reader_.open();
    report::write_waits(callgraph::build_profile(reading.recording, reading.query),
                        reader_.view(view_), std::cout);
    return 0;
  }

 private:
  ReaderOptions reader_;
  report::ViewOptions view_ = {.limit = 15};
};

}  // namespace

std::unique_ptr<Command> make_waits() { return std::make_unique<Waits>(); }

}  // namespace ticktree::cli
