#include <algorithm>
#include <iostream>

#include "callgraph/answers/budgets.h"
#include "cli/common/console.h"
#include "cli/common/reading.h"
#include "report/text/budgets.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

constexpr std::size_t kMostBytes = 1U << 20;

class Check : public Command {
 public:
  Check()
      : Command("check", "A gate for CI: fail if a budget is exceeded",
                "  ticktree check --budget 'calls checksum <= 35628' --budget 'leaks <= 0'\n"
                "  ticktree check --budgets budgets.txt --baseline main.ticks run-*.ticks") {}

  void declare(Options& options) override {
    options
        .add({"--budget", "BUDGET", "METRIC [FUNCTION] <= LIMIT, or <= baseline + 10%",
              [this](const std::string& text) { add_budgets(text, "--budget"); }})
        .repeats = true;
    options
        .add({"--budgets", "FILE", "Read budgets from a file, one to a line",
              [this](const std::string& path) {
                add_budgets(callgraph::read_config_file(path, kMostBytes), path);
              }})
        .repeats = true;
    options.list("--baseline", "TRACE", baseline_,
                 "A run to compare with; give several to judge noise");
    options.percent("--noise", noise_, "Times this near their limit are inconclusive (10)");
    options.flag("--strict", is_strict_, "Fail on inconclusive too");
    reader_.declare(options);
    options.list("TRACE", "TRACE", reader_.traces,
                 "Repeated runs; by default the newest *.ticks here");
  }

  int run() override {
    if (budgets_.empty())
      throw Error("there is no budget to check. Give --budget or --budgets.", Error::kWrongUsage);
    const std::vector<callgraph::Profile> runs = reader_.profile_each(reader_.traces);
    const auto baseline =
        baseline_.empty() ? std::vector<callgraph::Profile>() : reader_.profile_each(baseline_);
    std::vector<callgraph::Outcome> outcomes;
    outcomes.reserve(budgets_.size());
    for (const callgraph::Budget& budget : budgets_)
      outcomes.push_back(callgraph::evaluate(budget, runs, baseline, noise_ / 100));
    report::write_budgets(budgets_, outcomes, standard_output(), std::cout);
    using Verdict = callgraph::Outcome::Verdict;
    const Verdict worst = std::ranges::max(outcomes, {}, &callgraph::Outcome::verdict).verdict;
    return worst == Verdict::kFail || (is_strict_ && worst == Verdict::kInconclusive);
  }

 private:
  void add_budgets(const std::string& text, const std::string& source) {
    for (callgraph::ConfigLine line : callgraph::config_lines(text, source)) {
      if (source == "--budget") line.place = "`" + line.text + "`";
      budgets_.push_back(callgraph::parse_budget(line));
    }
  }

  ReaderOptions reader_;
  std::vector<callgraph::Budget> budgets_;
  std::vector<std::string> baseline_;
  double noise_ = 10;
  bool is_strict_ = false;
};

}  // namespace

std::unique_ptr<Command> make_check() { return std::make_unique<Check>(); }

}  // namespace ticktree::cli
