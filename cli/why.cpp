#include <iostream>

#include "cli/reading.h"
#include "report/slowest.h"

namespace ticktree::cli {
namespace {

class Why : public Command {
 public:
  Why()
      : Command("why", "Set a function's slowest call against a typical one",
                "  ticktree why handle\n"
                "  ticktree why handle --call 3 server.ticks") {}

  void declare(Options& options) override {
    options.text("FUNCTION", "FUNCTION", function_, "A function or region: a name or a glob")
        .is_required = true;
    options.count("--call", rank_, "Explain the Nth slowest instead");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    Reading reading = reader_.open();
    const report::ViewOptions view = reader_.view({});
    const callgraph::Profile profile = callgraph::build_profile(reading.recording, reading.query);
    const report::Job job = {reading.recording, reading.query, profile, view};
    report::write_why(job, {job, function_, rank_}, rank_, std::cout);
    return 0;
  }

 private:
  ReaderOptions reader_;
  std::string function_;
  std::size_t rank_ = 1;
};

}  // namespace

std::unique_ptr<Command> make_why() { return std::make_unique<Why>(); }

}  // namespace ticktree::cli
