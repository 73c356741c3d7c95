#include <iostream>

#include "cli/reading.h"

namespace ticktree::cli {
namespace {

class Callers : public Command {
 public:
  Callers()
      : Command("callers", "One function, with its callers above and its callees below",
                "  ticktree callers checksum\n"
                "  ticktree callers 'Cache::*' app.ticks") {}

  void declare(Options& options) override {
    options.text("FUNCTION", "FUNCTION", function_, "A function or region: a name or a glob")
        .is_required = true;
    options.count("-n,--limit", view_.limit, "Show this many on each side (30); 0 for all");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    Reading reading = reader_.open();
    const report::ViewOptions view = reader_.view(view_);
    const callgraph::Profile profile = callgraph::build_profile(reading.recording, reading.query);
    report::write_callers(profile, function_, view, std::cout);
    report::write_diagnostics(profile.diagnostics, view.terminal, std::cout);
    return 0;
  }

 private:
  ReaderOptions reader_;
  report::ViewOptions view_ = {.limit = 30};
  std::string function_;
};

}  // namespace

std::unique_ptr<Command> make_callers() { return std::make_unique<Callers>(); }

}  // namespace ticktree::cli
