// The call graph in Graphviz's language, pruned to what can be read, and as Graphviz draws it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <set>

#include "report/exports/exports.h"
#include "report/exports/program.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

using callgraph::FunctionId;
using callgraph::NodeId;

constexpr std::size_t kMostFunctions = 48;
constexpr std::size_t kMostEdges = 64;
constexpr std::size_t kLongestName = 36;

// Graphviz copies names into the SVG, where they must be valid XML.
std::string drawable(std::string_view text) {
  std::string line = symbolizer::valid_utf8(text);
  std::ranges::replace_if(
      line, [](unsigned char c) { return c < ' '; }, ' ');
  return printable(line);
}

// For the inside of a quoted label, in which Graphviz expands both backslashes and entities.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : drawable(text)) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
    if (c == '&') result += "amp;";
  }
  return result;
}

// In a tooltip it expands backslashes twice.
std::string escaped_tooltip(std::string_view text) {
  std::string once;
  for (const char c : drawable(text)) {
    once += c;
    if (c == '\\') once += c;
  }
  return escaped(once);
}

struct Amounts {
  std::uint64_t calls = 0;
  std::uint64_t self = 0;
  std::uint64_t total = 0;
  std::uint32_t open = 0;

  void enter(const callgraph::Node& node, const callgraph::Metric& weight,
             std::uint64_t node_total) {
    calls += node.calls;
    self += weight.self(node);
    if (open++ == 0) total += node_total;
  }
};

struct Link {
  FunctionId caller;
  FunctionId callee;
  bool is_direct;  // Otherwise it stands for paths through pruned functions.
  auto operator<=>(const Link&) const = default;
};

template <typename Key>
std::vector<std::pair<Key, Amounts>> heaviest_first(const std::map<Key, Amounts>& all) {
  std::vector<std::pair<Key, Amounts>> sorted(all.begin(), all.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& entry) { return entry.second.total; });
  return sorted;
}

class Graph {
 public:
  Graph(const callgraph::Profile& profile, const callgraph::Metric& weight)
      : profile_(profile), weight_(weight), totals_(totals_of(profile.tree, weight)) {
    const auto& nodes = profile.tree.nodes;
    profile.tree.walk(
        [&](NodeId id) { functions_[nodes[id].function].enter(nodes[id], weight, totals_[id]); },
        [&](NodeId id) { --functions_[nodes[id].function].open; });
    function_count_ = functions_.size();
    const auto sorted = heaviest_first(functions_);
    for (std::size_t i = kMostFunctions; i < sorted.size(); ++i) functions_.erase(sorted[i].first);
    link();
  }

  void write(std::ostream& out) const {
    out << "digraph calls {\n"
           "  graph [fontname=\"Helvetica\", labelloc=t, nodesep=0.3, ranksep=0.4];\n"
           "  node [shape=box, style=\"rounded,filled\", fontname=\"Helvetica\", "
           "color=\"#9aa3b0\"];\n"
           "  edge [fontname=\"Helvetica\", fontsize=10, color=\"#7b8494\"];\n";
    std::vector<FunctionId> shown;
    for (const auto& entry : functions_) shown.push_back(entry.first);
    const Labels labels(*profile_.functions, shown, kLongestName);
    for (const auto& [id, amounts] : heaviest_first(functions_))
      write_function(id, labels[id], amounts, out);
    std::set<FunctionId> reached;
    std::size_t edges = 0;
    for (const auto& [link, amounts] : heaviest_first(links_)) {
      // Each function keeps its heaviest caller, however light.
      const bool is_first = link.caller != link.callee && reached.insert(link.callee).second;
      if (!is_first && edges >= kMostEdges) continue;
      ++edges;
      out << fmt::format("  f{} -> f{} [label=\" {}×\", penwidth={:.2f}{}];\n", link.caller,
                         link.callee, trace::with_commas(amounts.calls),
                         1 + 4 * share(amounts.total), link.is_direct ? "" : ", style=dashed");
    }
    out << fmt::format(
        "  label=\"{}: {} in all. {} of {} functions, {} of {} edges between them.\";\n}}\n",
        escaped(profile_.processes.empty() ? "" : profile_.processes[0].program),
        amount(totals_[0]), functions_.size(), function_count_, edges, links_.size());
  }

 private:
  void link() {
    const auto& nodes = profile_.tree.nodes;
    std::vector<FunctionId> callers;
    std::vector<Amounts*> entered;
    profile_.tree.walk(
        [&](NodeId id) {
          const callgraph::Node& node = nodes[id];
          if (!functions_.contains(node.function)) return;
          if (!callers.empty()) {
            entered.push_back(&links_[{callers.back(), node.function,
                                       callers.back() == nodes[node.parent].function}]);
            entered.back()->enter(node, weight_, totals_[id]);
          }
          callers.push_back(node.function);
        },
        [&](NodeId id) {
          if (!functions_.contains(nodes[id].function)) return;
          callers.pop_back();
          if (callers.empty()) return;
          --entered.back()->open;
          entered.pop_back();
        });
  }

  double share(std::uint64_t part) const {
    return totals_[0] ? static_cast<double>(part) / static_cast<double>(totals_[0]) : 0;
  }

  std::string amount(std::uint64_t value) const { return amount_text(weight_.unit, value); }

  void write_function(FunctionId id, const std::string& label, const Amounts& amounts,
                      std::ostream& out) const {
    const std::string& name = profile_.function(id).name;
    const double heat = std::sqrt(share(amounts.self));
    out << fmt::format(
        "  f{} [label=\"{}\\ntotal {} ({:.1f}%)\\nself {} ({:.1f}%)\", fontsize={:.0f}, "
        "fillcolor=\"0.06 {:.2f} 0.98\", "
        "tooltip=\"{}\", calls={}, self={}, total={}];\n",
        id, escaped(label), amount(amounts.total), 100 * share(amounts.total), amount(amounts.self),
        100 * share(amounts.self), 11 + 9 * heat, 0.7 * heat,
        escaped_tooltip(symbolizer::first_columns(name, 1000)), amounts.calls, amounts.self,
        amounts.total);
  }

  const callgraph::Profile& profile_;
  callgraph::Metric weight_;
  std::vector<std::uint64_t> totals_;
  std::size_t function_count_ = 0;
  std::map<FunctionId, Amounts> functions_;
  std::map<Link, Amounts> links_;
};

// A new folder among the temporary files, for as long as this lives.
struct Scratch {
  Scratch() {
    std::random_device random;
    do {
      path = std::filesystem::temp_directory_path() / fmt::format("ticktree-{:08x}", random());
    } while (!std::filesystem::create_directory(path));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  std::filesystem::path path;
};

}  // namespace

void write_dot(const Job& job, std::ostream& out) {
  Graph(job.profile, find_metric(job.profile, job.options.weight)).write(out);
}

void write_svg(const Job& job, std::ostream& out) {
  const Scratch scratch;
  const std::filesystem::path source = scratch.path / "calls.dot";
  std::ofstream file(source, std::ios::binary);
  write_dot(job, file);
  file.close();
  const auto lines = output_of({"dot", "-Tsvg", source.string()});
  if (!lines) {
    throw Error(
        "SVG needs Graphviz's `dot`, which could not be started. Install Graphviz, or write "
        "a .html file: it draws the call graph by itself.");
  }
  if (lines->empty() || !lines->back().starts_with("</svg>")) {
    throw Error("Graphviz failed. Write a .dot file and run `dot -Tsvg` on it to see why.");
  }
  for (const std::string& line : *lines) out << line << '\n';
}

}  // namespace ticktree::report
