#include <algorithm>
#include <iostream>

#include "callgraph/rules/config_text.h"
#include "cli/common/reading.h"
#include "report/text/memory.h"

namespace ticktree::cli {
namespace {

class Leaks : public ViewCommand {
 public:
  Leaks()
      : ViewCommand("leaks", "What was never freed, and where it was allocated",
                    "  ticktree run --leaks ./app && ticktree leaks\n"
                    "  ticktree leaks --fail --suppressions known.leaks app.ticks",
                    {.limit = 20, .depth = 12}) {}

  void declare_own(Options& options) override {
    options.flag("--fail", fails_, "Exit with 1 if there is a leak, or no verdict");
    options.list("--suppressions", "FILE", files_, "Ignore what its `leak PATTERN` lines match");
    options.list("--suppress", "PATTERN", patterns_, "Ignore leaks with such a frame");
    options.flag("--reachable", query_.shows_reachable, "Also list blocks that were still in use");
    options.flag("--system", query_.shows_system, "Show system libraries' blocks and frames too");
    declare_limit(options, "paths");
    options.count("--depth", view.depth, "Show this many frames of each (12); 0 for all");
  }

  int show(Reading& reading) override {
    for (const std::string& file : files_) {
      const std::string text = callgraph::read_config_file(file, callgraph::kMaxSuppressionBytes);
      std::ranges::move(callgraph::parse_suppressions(text, file),
                        std::back_inserter(query_.suppressions));
    }
    for (const std::string& pattern : patterns_)
      query_.suppressions.push_back({callgraph::Pattern(pattern), "--suppress"});

    query_.ends_early = reading.query.to_ns.has_value();
    const callgraph::Profile profile = reading.profile();
    const callgraph::HeapProfile& heap = report::require_heap(profile);
    const callgraph::Leaks leaks = callgraph::find_leaks(heap, query_);
    report::write_leaks(heap, leaks, query_, view, std::cout);
    report::write_diagnostics(profile.diagnostics.losses(), view.terminal, std::cout);

    const bool has_verdict =
        leaks.has_verdict && !profile.diagnostics.count(trace::Diagnostic::kHeapNotFollowed);
    return fails_ && (leaks.lost.blocks || leaks.unfreed.blocks || !has_verdict) ? 1 : 0;
  }

 private:
  callgraph::LeakQuery query_;
  std::vector<std::string> files_;
  std::vector<std::string> patterns_;
  bool fails_ = false;
};

}  // namespace

std::unique_ptr<Command> make_leaks() { return std::make_unique<Leaks>(); }

}  // namespace ticktree::cli
