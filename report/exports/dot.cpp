// The call graph in Graphviz's language, pruned to what can be read, and as Graphviz draws it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>

#include "callgraph/answers/graph_pruning.h"
#include "report/exports/exports.h"
#include "report/exports/program.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

using callgraph::FunctionId;

constexpr std::size_t kMostFunctions = 48;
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

class DotWriter {
 public:
  DotWriter(const callgraph::Profile& profile, const callgraph::Metric& weight)
      : profile_(profile),
        unit_(weight.unit),
        graph_(prune_graph(profile, weight, kMostFunctions)) {}

  void write(std::ostream& out) const {
    out << "digraph calls {\n"
           "  graph [fontname=\"Helvetica\", labelloc=t, nodesep=0.3, ranksep=0.4];\n"
           "  node [shape=box, style=\"rounded,filled\", fontname=\"Helvetica\", "
           "color=\"#9aa3b0\"];\n"
           "  edge [fontname=\"Helvetica\", fontsize=10, color=\"#7b8494\"];\n";
    std::vector<FunctionId> shown;
    shown.reserve(graph_.functions.size());
    for (const auto& entry : graph_.functions) shown.push_back(entry.first);
    const Labels labels(*profile_.functions, shown, kLongestName);
    for (const auto& [id, amounts] : graph_.functions) write_function(id, labels[id], amounts, out);
    for (const auto& [link, amounts] : graph_.edges) {
      out << fmt::format("  f{} -> f{} [label=\" {}×\", penwidth={:.2f}{}];\n", link.caller,
                         link.callee, trace::with_commas(amounts.calls),
                         1 + 4 * share(amounts.total), link.is_direct ? "" : ", style=dashed");
    }
    out << fmt::format(
        "  label=\"{}: {} in all. {} of {} functions, {} of {} edges between them.\";\n}}\n",
        escaped(profile_.processes.empty() ? "" : profile_.processes[0].program),
        amount(graph_.total), graph_.functions.size(), graph_.function_count, graph_.edges.size(),
        graph_.edge_count);
  }

 private:
  double share(std::uint64_t part) const {
    return graph_.total ? static_cast<double>(part) / static_cast<double>(graph_.total) : 0;
  }

  std::string amount(std::uint64_t value) const { return amount_text(unit_, value); }

  void write_function(FunctionId id, const std::string& label,
                      const callgraph::GraphAmounts& amounts, std::ostream& out) const {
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
  callgraph::Unit unit_;
  callgraph::PrunedGraph graph_;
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
  DotWriter(job.profile, find_metric(job.profile, job.options.weight)).write(out);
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
