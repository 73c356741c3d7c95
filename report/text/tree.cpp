// The call tree, from the top down or inverted.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "callgraph/model/sorting.h"
#include "report/style/columns.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/text/view.h"

namespace ticktree::report {
namespace {

using callgraph::Costs;
using callgraph::FunctionId;
using callgraph::Node;
using callgraph::NodeId;
using callgraph::Profile;

// Past this many levels the indentation starts again, with the level in front.
constexpr std::size_t kIndentedLevels = 24;

// One line's worth of the tree. Top down it is one node. Inverted it is a set of paths, each with
// the node where it started and the caller that it has reached.
struct Branch {
  FunctionId function = 0;
  std::uint64_t calls = 0;
  bool has_shared_calls = false;
  Costs self;
  Costs total;
  std::vector<std::pair<NodeId, NodeId>> paths;
  std::size_t levels = 1;  // Of direct recursion, shown as one.
  bool closes_cycle = false;
};

struct Line {
  std::string guide;
  Branch branch;
  std::string text;  // Instead of a function.
  bool has_costs = true;
};

// For one node: the calls of its own function that it lies in.
struct Recursion {
  NodeId first_in_a_row = 0;
  NodeId outermost = 0;
};

std::vector<Recursion> find_recursion(const Profile& profile) {
  const std::vector<Node>& nodes = profile.tree.nodes;
  std::vector<Recursion> found(nodes.size());
  std::vector<NodeId> outermost(profile.functions->size());
  profile.tree.walk(
      [&](NodeId id) {
        const Node& node = nodes[id];
        if (!outermost[node.function]) outermost[node.function] = id;
        const bool is_direct = nodes[node.parent].function == node.function;
        found[id] = {is_direct ? found[node.parent].first_in_a_row : id, outermost[node.function]};
      },
      [&](NodeId id) {
        if (outermost[nodes[id].function] == id) outermost[nodes[id].function] = 0;
      });
  return found;
}

class TreeLayout {
 public:
  TreeLayout(const Profile& profile, const ViewOptions& options)
      : profile_(profile), nodes_(profile.tree.nodes), options_(options) {
    if (options.is_inverted) recursion_ = find_recursion(profile);
  }

  std::vector<Line> lines() const {
    struct Level {
      std::vector<Line> pending;  // Last first.
      std::string guide;
      FunctionId function;
    };
    std::vector<std::uint32_t> walked(profile_.functions->size());
    std::vector<Line> lines;
    std::vector<Level> levels = {{lines_under(root(), walked), "", root().function}};
    while (!levels.empty()) {
      if (levels.back().pending.empty()) {
        --walked[levels.back().function];
        levels.pop_back();
        continue;
      }
      Line line = std::move(levels.back().pending.back());
      levels.back().pending.pop_back();
      const std::size_t depth = levels.size() - 1;
      const bool is_last = levels.back().pending.empty();
      std::string guide =
          depth % kIndentedLevels || !depth ? levels.back().guide : fmt::format("+{} ", depth);
      line.guide = guide + (!depth ? "" : is_last ? "└ " : "├ ");
      guide += !depth ? "" : is_last ? "  " : "│ ";
      if (line.text.empty() && (!options_.depth || levels.size() < options_.depth)) {
        ++walked[line.branch.function];
        levels.push_back({lines_under(line.branch, walked), guide, line.branch.function});
      }
      line.branch.paths.clear();
      line.branch.paths.shrink_to_fit();
      lines.push_back(std::move(line));
    }
    return lines;
  }

 private:
  static Branch root() { return {.paths = {{0, 0}}}; }

  std::vector<Branch> callees(const Branch& branch) const {
    std::unordered_map<FunctionId, Branch> merged;
    for (const auto& [start, id] : branch.paths) {
      for (const NodeId child : nodes_[id].children) {
        if (nodes_[child].function != branch.function)
          add_recursion(child, merged[nodes_[child].function]);
      }
    }
    return in_order(merged);
  }

  // A node, and the calls that it makes directly to itself, however deep.
  void add_recursion(NodeId id, Branch& branch) const {
    branch.function = nodes_[id].function;
    branch.total += nodes_[id].total;
    for (std::size_t levels = 1; id; ++levels) {
      const Node& node = nodes_[id];
      branch.calls += node.calls;
      branch.has_shared_calls |= node.has_shared_calls;
      branch.self += node.self;
      branch.paths.emplace_back(id, id);
      branch.levels = std::max(branch.levels, levels);
      const auto again = std::ranges::find(node.children, node.function,
                                           [this](NodeId child) { return nodes_[child].function; });
      id = again == node.children.end() ? 0 : *again;
    }
  }

  // `walked` counts the functions from the top line down to `branch`. A caller that is among them
  // closes a cycle, and the walk goes on from where that recursion began. So a chain of callers is
  // as long as its functions are many, however deep they recursed.
  std::vector<Branch> callers(const Branch& branch,
                              const std::vector<std::uint32_t>& walked) const {
    std::unordered_map<FunctionId, Branch> merged;
    const auto add = [&](NodeId start, NodeId reached) {
      const FunctionId function = nodes_[reached].function;
      Branch& caller = merged[function];
      caller.function = function;
      caller.calls += nodes_[start].calls;
      // A function's count and its direct callers' are exact.
      caller.has_shared_calls |=
          nodes_[start].has_shared_calls && reached != start && reached != nodes_[start].parent;
      caller.total += nodes_[start].self;
      caller.closes_cycle = walked[function] != 0;
      caller.paths.emplace_back(start, caller.closes_cycle ? recursion_[reached].outermost
                                                           : recursion_[reached].first_in_a_row);
    };
    if (branch.function == callgraph::FunctionTable::kRoot) {
      for (NodeId id = 1; id < nodes_.size(); ++id) add(id, id);
    } else {
      for (const auto& [start, reached] : branch.paths) {
        if (nodes_[reached].parent) add(start, nodes_[reached].parent);
      }
    }
    return in_order(merged);
  }

  std::vector<Branch> in_order(std::unordered_map<FunctionId, Branch>& merged) const {
    std::vector<Branch> branches;
    branches.reserve(merged.size());
    for (auto& [function, branch] : merged) branches.push_back(std::move(branch));
    std::ranges::sort(branches, {}, [this](const Branch& branch) {
      return std::tuple(~sort_weight(branch),
                        std::string_view(profile_.function(branch.function).name), branch.function);
    });
    return branches;
  }

  std::uint64_t sort_weight(const Branch& branch) const {
    const std::string& key = options_.sort;
    if (const callgraph::Metric* metric = callgraph::metric_sorted_by(key))
      return metric->of(branch.total, branch.calls);
    if (key == "name") return 0;
    return static_cast<std::uint64_t>(
        (key == "self" && !options_.is_inverted ? branch.self : branch.total).time);
  }

  bool is_shown(const Branch& branch) const {
    const auto reaches = [this](auto part, auto whole) {
      return 100 * static_cast<double>(part) >= options_.min_share * static_cast<double>(whole);
    };
    const Costs& whole = profile_.total();
    return reaches(branch.total.time, whole.time) ||
           (whole.allocated_bytes &&
            reaches(branch.total.allocated_bytes, whole.allocated_bytes)) ||
           (!options_.is_inverted && std::ranges::any_of(branch.paths, [this](const auto& path) {
             return leads_to_note(path.second);
           }));
  }

  // Users logged those on purpose, so no cut-off hides them.
  bool leads_to_note(NodeId id) const {
    if (noted_.empty()) {
      noted_.resize(nodes_.size());
      for (const callgraph::Note& note : profile_.notes) {
        for (NodeId above = note.node; above && !noted_[above]; above = nodes_[above].parent)
          noted_[above] = true;
      }
    }
    return noted_[id];
  }

  void add_notes(const Branch& branch, std::vector<Line>& lines) const {
    std::vector<callgraph::Note> merged;
    for (const auto& [start, id] : branch.paths) {
      for (auto next = std::ranges::lower_bound(profile_.notes, id, {}, &callgraph::Note::node);
           next != profile_.notes.end() && next->node == id; ++next) {
        const callgraph::Note& note = *next;
        const auto known = branch.paths.size() > 1 ? std::ranges::find(merged, note.function,
                                                                       &callgraph::Note::function)
                                                   : merged.end();
        known == merged.end() ? merged.push_back(note) : known->totals.add(note.totals);
      }
    }
    for (const callgraph::Note& note : merged)
      lines.push_back({.text = note_text(profile_, note), .has_costs = false});
  }

  std::vector<Line> lines_under(const Branch& branch,
                                const std::vector<std::uint32_t>& walked) const {
    std::vector<Line> lines;
    if (!options_.is_inverted) add_notes(branch, lines);
    Branch rest;
    std::size_t left_out = 0;
    for (Branch& child : options_.is_inverted ? callers(branch, walked) : callees(branch)) {
      if (is_shown(child)) {
        lines.push_back({.branch = std::move(child)});
      } else {
        ++left_out;
        rest.calls += child.calls;
        rest.self += child.self;
        rest.total += child.total;
      }
    }
    if (left_out)
      lines.push_back({.branch = rest,
                       .text = fmt::format("({} more under {:g}%)", left_out, options_.min_share)});
    std::ranges::reverse(lines);
    return lines;
  }

  const Profile& profile_;
  const std::vector<Node>& nodes_;
  const ViewOptions& options_;
  std::vector<Recursion> recursion_;  // By node.
  mutable std::vector<bool> noted_;
};

}  // namespace

void write_tree(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  const std::vector<Line> lines = TreeLayout(profile, options).lines();
  std::vector<FunctionId> shown;
  shown.reserve(lines.size());
  for (const Line& line : lines) shown.push_back(line.branch.function);
  const Labels labels(*profile.functions, shown,
                      std::max<std::size_t>(options.terminal.width, 90) - 58);

  std::vector<Table::Column> columns = {{"total%"}, {"total"}, {"self"}, {"calls"}};
  if (options.is_inverted) columns = {{"self%"}, {"self"}, {""}, {"calls"}};
  add_cost_columns(profile, "", columns);
  if (options.is_wide && !options.is_inverted) add_cost_columns(profile, "self ", columns);
  const std::size_t number_columns = columns.size();
  columns.push_back({options.is_inverted ? "function, and under it its callers" : "function",
                     Table::Align::kLeft});
  Table table(std::move(columns));
  for (const Line& line : lines) {
    const Branch& branch = line.branch;

    std::vector<std::string> cells;
    if (line.has_costs) {
      cells = {percent_text(static_cast<double>(branch.total.time),
                            static_cast<double>(profile.total().time)),
               corrected_time_text(branch.total),
               options.is_inverted ? "" : corrected_time_text(branch.self),
               (branch.has_shared_calls ? "~" : "") +
                   calls_text(profile, branch.function, branch.calls)};
      add_cost_cells(profile, branch.total, cells);
      add_cost_cells(profile, branch.self, cells);
    }
    cells.resize(number_columns);
    cells.push_back(line.guide + (line.text.empty() ? labels[branch.function] : line.text) +
                    mark_of(profile, branch.function) +
                    (branch.closes_cycle ? " (recursive; then its outermost call's callers)" : "") +
                    (branch.levels > 1
                         ? fmt::format(" (recursive, {} deep)", with_commas(branch.levels))
                         : ""));
    table.add(std::move(cells));
  }
  table.write(out, options.terminal);
}

}  // namespace ticktree::report
