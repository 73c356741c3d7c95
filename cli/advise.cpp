#include <iostream>

#include "cli/common/console.h"
#include "cli/common/reading.h"

namespace ticktree::cli {
namespace {

class Advise : public ViewCommand {
 public:
  Advise()
      : ViewCommand("advise", "What to leave out of the next build or run, to cut the overhead",
                    "  ticktree advise\n"
                    "  ticktree advise --rules-file > quiet.rules",
                    {.limit = 15}) {}

  void declare_own(Options& options) override {
    options.flag("--rules-file", wants_rules_, "Print only a rules file that hides them");
    options.flag("--gcc-flags", wants_flags_,
                 "Print only the exclusions for gcc's -finstrument-functions");
    declare_limit(options, "functions");
  }

  int show(Reading& reading) override {
    reading.query.folds_standard_library = reading.query.is_raw = false;
    const callgraph::Profile profile = reading.profile();
    if (wants_rules_) report::write_advised_rules(profile, std::cout);
    if (wants_flags_) report::write_advised_flags(profile, std::cout);
    if (!wants_rules_ && !wants_flags_) report::write_advice(profile, view, std::cout);
    report::write_diagnostics(profile.diagnostics.losses(), standard_error(), std::cerr);
    return 0;
  }

 private:
  bool wants_rules_ = false;
  bool wants_flags_ = false;
};

}  // namespace

std::unique_ptr<Command> make_advise() { return std::make_unique<Advise>(); }

}  // namespace ticktree::cli
