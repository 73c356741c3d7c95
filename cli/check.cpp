#include <fmt/core.h>

#include <array>
#include <iostream>

#include "cli/console.h"
#include "cli/reading.h"
#include "report/budgets.h"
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
                add_budgets(callgraph::read_typed_file(path, kMostBytes), path);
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
    constexpr std::array kWords = {"pass", "inconclusive", "FAIL"};
    using Align = report::Table::Align;
    report::Table table({{"verdict", Align::kLeft},
                         {"measured"},
                         {"limit"},
                         {"budget", Align::kLeft},
                         {"", Align::kDimLeft}});
    std::array<std::size_t, kWords.size()> counts{};
    for (const report::Budget& budget : budgets_) {
      const report::Outcome outcome = report::evaluate(budget, runs, baseline, noise_ / 100);
      const auto index = static_cast<std::size_t>(outcome.verdict);
      ++counts.at(index);
      table.add({kWords.at(index), outcome.measured, outcome.limit, budget.text, outcome.remark},
                outcome.verdict == report::Outcome::Verdict::kFail);
    }
    const auto [passed, inconclusive, failed] = counts;
    std::cout << standard_output().bold(
                     fmt::format("Budgets: {} exceeded, {} inconclusive, {} kept.", failed,
                                 inconclusive, passed))
              << "\n\n";
    table.write(std::cout, standard_output());
    return failed || (is_strict_ && inconclusive);
  }

 private:
  void add_budgets(const std::string& text, const std::string& source) {
    for (callgraph::TypedLine line : callgraph::typed_lines(text, source)) {
      if (source == "--budget") line.place = "`" + line.text + "`";
      budgets_.push_back(report::parse_budget(line));
    }
  }

  ReaderOptions reader_;
  std::vector<report::Budget> budgets_;
  std::vector<std::string> baseline_;
  double noise_ = 10;
  bool is_strict_ = false;
};

}  // namespace

std::unique_ptr<Command> make_check() { return std::make_unique<Check>(); }

}  // namespace ticktree::cli
