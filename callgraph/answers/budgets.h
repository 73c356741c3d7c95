// Budgets for `ticktree check`, one to a line:
//
//   calls checksum <= 35,628
//   p99 handle <= baseline + 10%
//   peak-heap <= 64M
#pragma once

#include <string>
#include <vector>

#include "callgraph/model/metrics.h"
#include "callgraph/model/profile.h"
#include "callgraph/rules/config_text.h"

namespace ticktree::callgraph {

struct BudgetMetric;

struct Budget {
  std::string place;
  std::string text;
  const BudgetMetric* metric = nullptr;
  std::string function;  // Empty for the whole program.
  bool is_exact = false;
  bool is_relative = false;  // The limit is the baseline, plus `percent` of it, plus `amount`.
  double percent = 0;
  double amount = 0;
};

// Throws, with the place and the fix.
Budget parse_budget(const ConfigLine& line);

struct Outcome {
  enum class Verdict { kPass, kInconclusive, kFail };

  Verdict verdict;
  Unit unit;
  double measured;
  double limit;
  std::string remark;
};

// Each profile is one run. `noise` is the least fraction by which times are taken to vary. Throws
// if the budget names nothing, or what the runs did not measure.
Outcome evaluate(const Budget& budget, const std::vector<Profile>& runs,
                 const std::vector<Profile>& baseline, double noise);

}  // namespace ticktree::callgraph
