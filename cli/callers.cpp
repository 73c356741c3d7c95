#include <iostream>

#include "cli/common/reading.h"

namespace ticktree::cli {
namespace {

class Callers : public ViewCommand {
 public:
  Callers()
      : ViewCommand("callers", "One function, with its callers above and its callees below",
                    "  ticktree callers checksum\n"
                    "  ticktree callers 'Cache::*' app.ticks",
                    {.limit = 30}) {}

  void declare_own(Options& options) override {
    declare_function(options, function_);
    declare_limit(options, "on each side");
  }

  int show(Reading& reading) override {
    const callgraph::Profile profile = reading.profile();
    report::write_callers(profile, function_, view, std::cout);
    report::write_notes(profile.diagnostics, report::Topic::kFunctions, view.terminal, std::cout);
    return 0;
  }

 private:
  std::string function_;
};

}  // namespace

std::unique_ptr<Command> make_callers() { return std::make_unique<Callers>(); }

}  // namespace ticktree::cli
