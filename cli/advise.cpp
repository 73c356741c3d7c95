#include <iostream>

#include "cli/console.h"
#include "cli/reading.h"

namespace ticktree::cli {
namespace {

class Advise : public Command {
 public:
  Advise()
      : Command("advise", "What to leave out of the next build or run, to cut the overhead",
                "  ticktree advise\n"
                "  ticktree advise --rules-file > quiet.rules") {}

  void declare(Options& options) override {
    options.flag("--rules-file", wants_rules_, "Print only a rules file that hides them");
    options.flag("--gcc-flags", wants_flags_,
                 "Print only the exclusions for gcc's -finstrument-functions");
    options.count("-n,--limit", view_.limit, "Show this many functions (15); 0 for all");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    Reading reading = reader_.open();
    reading.query.folds_standard_library = reading.query.is_raw = false;
    const callgraph::Profile profile = callgraph::build_profile(reading.recording, reading.query);
    if (wants_rules_) report::write_advised_rules(profile, std::cout);
    if (wants_flags_) report::write_advised_flags(profile, std::cout);
    if (!wants_rules_ && !wants_flags_)
      report::write_advice(profile, reader_.view(view_), std::cout);
    report::write_diagnostics(profile.diagnostics.losses(), standard_error(), std::cerr);
    return 0;
  }

 private:
  ReaderOptions reader_;
  report::ViewOptions view_ = {.limit = 15};
  bool wants_rules_ = false;
  bool wants_flags_ = false;
};

}  // namespace

std::unique_ptr<Command> make_advise() { return std::make_unique<Advise>(); }

}  // namespace ticktree::cli
