// Folded stacks: "main;parse;read 1200", one line for each call path.
#include <string>

#include "report/exports/exports.h"
#include "report/exports/stacks.h"

namespace ticktree::report {

void write_folded(const Job& job, std::ostream& out) {
  const callgraph::Profile& profile = job.profile;
  const Weight weight = find_weight(job.profile, job.options.weight);
  std::string line;
  for_each_stack(profile, [&](const auto& stack, const callgraph::Node& node) {
    if (weight.self(node) == 0) return;
    line.clear();
    for (const callgraph::FunctionId function : stack) {
      // The format has no escapes.
      for (const char c : profile.function(function).name)
        line += c == ';' ? ':' : c == '\n' || c == '\r' ? ' ' : c;
      line += ';';
    }
    line.back() = ' ';
    out << line << weight.self(node) << '\n';
  });
}

}  // namespace ticktree::report
