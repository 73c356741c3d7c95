#include "report/lines.h"

#include <iostream>

#include "cli/reading.h"

namespace ticktree::cli {
namespace {

class Lines : public Command {
 public:
  Lines()
      : Command("lines",
                "Hits and time per line, for files built with -fsanitize-coverage=trace-pc",
                "  ticktree lines\n"
                "  ticktree lines --thread 'worker-*' --from 1.5s --to 2s") {}

  void declare(Options& options) override {
    options.count("-n,--limit", view_.limit, "Show this many of the longest lines (40); 0 for all");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    Reading reading = reader_.open();
    report::write_lines(callgraph::build_profile(reading.recording, reading.query),
                        reader_.view(view_), std::cout);
    return 0;
  }

 private:
  ReaderOptions reader_;
  report::ViewOptions view_ = {.limit = 40};
};

}  // namespace

std::unique_ptr<Command> make_lines() { return std::make_unique<Lines>(); }

}  // namespace ticktree::cli
