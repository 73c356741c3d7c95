#include <iostream>

#include "cli/common/reading.h"
#include "report/text/slowest.h"

namespace ticktree::cli {
namespace {

class Why : public ViewCommand {
 public:
  Why()
      : ViewCommand("why", "Set a function's slowest call against a typical one",
                    "  ticktree why handle\n"
                    "  ticktree why lookup --where 'key ~ user:*'\n"
                    "  ticktree why handle --call 3 server.ticks",
                    {}) {}

  void declare_own(Options& options) override {
    declare_function(options, question_.function);
    options.ordinal("--call", question_.count, "Explain the Nth slowest instead");
    declare_conditions(options, question_.conditions);
  }

  int show(Reading& reading) override {
    const callgraph::Profile profile = reading.profile();
    const report::Job job = {reading.recording, reading.query, profile, view};
    report::write_why(job, {job, question_}, question_.count, std::cout);
    return 0;
  }

 private:
  report::CallQuestion question_ = {.count = 1};
};

}  // namespace

std::unique_ptr<Command> make_why() { return std::make_unique<Why>(); }

}  // namespace ticktree::cli
