// Folded stacks: "main;parse;read 1200", one line for each call path.
#include <string>

#include "report/exports/exports.h"
#include "report/exports/stacks.h"

namespace ticktree::report {
namespace {

// The format has no escapes.
void append_frame(std::string_view name, std::string& line) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  const std::size_t start = line.size();
  for (const char c : name) line += c == ';' ? ':' : c == '\n' || c == '\r' ? ' ' : c;
  // flamegraph.pl takes a last word such as 2 or 2.5 for the first count of a differential.
  const std::size_t word = name.find_last_of(kSpaces) + 1;
  const std::size_t point = name.find_first_not_of(kDigits, word);
  if (word == name.size() || point == word) return;
  if (point != name.npos &&
      (name[point] != '.' || name.find_first_not_of(kDigits, point + 1) != name.npos))
    return;
  for (std::size_t i = word; i > 0 && kSpaces.find(name[i - 1]) != name.npos; --i)
    line[start + i - 1] = '_';
}

}  // namespace

void write_folded(const Job& job, std::ostream& out) {
  const callgraph::Profile& profile = job.profile;
  const callgraph::Metric weight = find_metric(job.profile, job.options.weight);
  std::string line;
  for_each_stack(profile, [&](const auto& stack, const callgraph::Node& node) {
    if (weight.self(node) == 0) return;
    line.clear();
    for (const callgraph::FunctionId function : stack) {
      append_frame(profile.function(function).name, line);
      line += ';';
    }
    line.back() = ' ';
    out << line << weight.self(node) << '\n';
  });
}

}  // namespace ticktree::report
