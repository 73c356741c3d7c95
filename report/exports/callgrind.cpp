// The Callgrind format, version 1, for KCachegrind and callgrind_annotate.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>

#include "report/exports/exports.h"
#include "report/exports/line_costs.h"

namespace ticktree::report {
namespace {

using callgraph::FunctionId;
using callgraph::NodeId;

std::string on_one_line(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return text;
}

// callgrind_annotate drops the current folder from a function's own path but not from a callee's,
// and then takes the two for different functions. A path that starts with "/./" never has that
// prefix.
std::string path_of(const callgraph::Function& function) {
  return function.file.starts_with('/') ? "/." + function.file : function.file;
}

// The format's own compression: "(7) name" at first, and "(7)" from then on.
class Names {
 public:
  std::string operator()(const std::string& name) {
    const auto [entry, is_new] = ids_.try_emplace(name, ids_.size() + 1);
    std::string text = fmt::format("({})", entry->second);
    if (is_new) text.append(" ").append(name.empty() ? "???" : on_one_line(name));
    return text;
  }

 private:
  std::unordered_map<std::string, std::size_t> ids_;
};

struct Calls {
  std::uint64_t count = 0;
  ByMetric total;
};

struct Entry {
  std::map<std::uint32_t, ByMetric> self;  // By line.
  std::map<FunctionId, Calls> callees;
};

// Readers take a function's total to be the sum over the calls to it. So a call carries costs only
// where it is the outermost of its function, and the root is there to call each thread's first.
std::map<FunctionId, Entry> entries_of(const callgraph::Profile& profile,
                                       const std::vector<callgraph::Metric>& metrics) {
  std::vector<ByMetric> totals;
  totals.reserve(metrics.size());
  for (const callgraph::Metric& metric : metrics) totals.push_back(totals_of(profile.tree, metric));
  std::map<FunctionId, Entry> entries;
  const LineCosts line_costs(profile, metrics);
  const auto add_self = [&](const callgraph::Node& node) {
    for (const LineCost& cost : line_costs.of(node)) {
      ByMetric& self = entries[node.function].self[cost.line];
      self.resize(metrics.size());
      for (std::size_t i = 0; i < metrics.size(); ++i) self[i] += cost.amounts[i];
    }
  };
  add_self(profile.tree.nodes[0]);
  std::vector<std::uint32_t> open(profile.functions->size());
  profile.tree.walk(
      [&](NodeId id) {
        const callgraph::Node& node = profile.tree.nodes[id];
        add_self(node);
        Calls& calls = entries[profile.tree.nodes[node.parent].function].callees[node.function];
        calls.count += node.calls;
        calls.total.resize(metrics.size());
        if (open[node.function]++ > 0) return;
        for (std::size_t i = 0; i < metrics.size(); ++i) calls.total[i] += totals[i][id];
      },
      [&](NodeId id) { --open[profile.tree.nodes[id].function]; });
  return entries;
}

void write_costs(std::uint32_t line, const ByMetric& amounts, std::ostream& out) {
  out << line;
  for (const std::uint64_t amount : amounts) out << ' ' << amount;
  out << '\n';
}

}  // namespace

void write_callgrind(const Job& job, std::ostream& out) {
  const callgraph::Profile& profile = job.profile;
  const std::vector<callgraph::Metric> metrics = metrics_of(profile);
  out << "# callgrind format\nversion: 1\ncreator: ticktree\n";
  if (!profile.processes.empty())
    out << "cmd: " << on_one_line(profile.processes[0].command) << '\n';
  for (const auto& entry : profile.diagnostics.entries())
    out << "desc: Note: " << on_one_line(entry.message) << '\n';
  out << "positions: line\nevents:";
  for (const callgraph::Metric& metric : metrics) out << ' ' << metric.callgrind_event;
  out << "\nsummary:";
  for (const callgraph::Metric& metric : metrics) out << ' ' << totals_of(profile.tree, metric)[0];
  out << '\n';

  Names modules, files, functions;
  const auto name_of = [&](const callgraph::Function& function) {
    return functions(function.signature.empty() ? function.name : function.signature);
  };
  for (const auto& [id, entry] : entries_of(profile, metrics)) {
    const callgraph::Function& function = profile.function(id);
    out << "\nob=" << modules(function.module) << "\nfl=" << files(path_of(function))
        << "\nfn=" << name_of(function) << '\n';
    for (const auto& [line, amounts] : entry.self) write_costs(line, amounts, out);
    for (const auto& [callee_id, calls] : entry.callees) {
      const callgraph::Function& callee = profile.function(callee_id);
      out << "cob=" << modules(callee.module) << "\ncfi=" << files(path_of(callee))
          << "\ncfn=" << name_of(callee);
      // With no calls, as for one that began before --from, readers would take the costs as self.
      out << "\ncalls=" << std::max<std::uint64_t>(calls.count, 1) << ' ' << callee.line << '\n';
      write_costs(function.line, calls.total, out);
    }
  }
}

}  // namespace ticktree::report
