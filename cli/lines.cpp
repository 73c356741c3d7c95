#include "report/text/lines.h"

#include <iostream>

#include "cli/common/reading.h"

namespace ticktree::cli {
namespace {

class Lines : public ViewCommand {
 public:
  Lines()
      : ViewCommand("lines",
                    "The hot lines: from samples, or with exact hits from `ticktree cc --lines`",
                    "  ticktree lines\n"
                    "  ticktree lines --instructions\n"
                    "  ticktree cc --lines hot.c gcc -O1 -g main.c hot.c -o app\n"
                    "  ticktree run ./app && ticktree lines\n"
                    "  ticktree lines --thread 'worker-*' --from 1.5s --to 2s",
                    {.limit = 40}) {}

  void declare_own(Options& options) override {
    declare_limit(options, "of the longest lines");
    options.flag("--instructions", by_instruction_, "Show the hot instructions instead");
  }

  int show(Reading& reading) override {
    if (by_instruction_) {
      report::write_instructions(reading.profile(), view, std::cout);
    } else {
      report::write_lines(reading.profile(), reading.recording.origin_unix_ns, view, std::cout);
    }
    return 0;
  }

 private:
  bool by_instruction_ = false;
};

}  // namespace

std::unique_ptr<Command> make_lines() { return std::make_unique<Lines>(); }

}  // namespace ticktree::cli
