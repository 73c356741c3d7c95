#include "callgraph/model/profile.h"

#include <algorithm>
#include <bit>
#include <map>

namespace ticktree::callgraph {
namespace {

std::uint64_t pair_key(std::uint32_t first, std::uint32_t second) {
  return std::uint64_t{first} << 32 | second;
}

void total_up(CallTree& tree) {
  for (Node& node : tree.nodes) {
    node.total = node.self;
    node.children.clear();
  }
  for (NodeId id = static_cast<NodeId>(tree.nodes.size()) - 1; id > 0; --id) {
    const Node& node = tree.nodes[id];
    tree.nodes[node.parent].total += node.total;
    tree.nodes[node.parent].children.push_back(id);
  }
  for (Node& node : tree.nodes) {
    std::ranges::sort(node.children, {},
                      [&tree](NodeId id) { return std::pair(-tree.nodes[id].total.time, id); });
  }
}

std::vector<Note> by_name(const Profile& profile, Kind kind) {
  std::map<std::string_view, Note> totals;
  for (const Note& note : profile.notes) {
    const Function& function = profile.function(note.function);
    if (function.kind != kind) continue;
    totals[function.name].function = note.function;
    totals[function.name].totals.add(note.totals);
  }
  std::vector<Note> notes;
  notes.reserve(totals.size());
  for (const auto& [name, note] : totals) notes.push_back(note);
  return notes;
}

}  // namespace

Costs& Costs::operator+=(const Costs& other) {
  time = capped_sum(time, other.time);
  correction = capped_sum(correction, other.correction);
  before = capped_sum(before, other.before);
  allocations += other.allocations;
  allocated_bytes += other.allocated_bytes;
  at_peak_bytes += other.at_peak_bytes;
  unfreed_bytes += other.unfreed_bytes;
  lost_bytes += other.lost_bytes;
  blocked = capped_sum(blocked, other.blocked);
  preempted = capped_sum(preempted, other.preempted);
  samples += other.samples;
  events += other.events;
  variance += other.variance;
  doubt_ns += other.doubt_ns;
  stamped_ns += other.stamped_ns;
  return *this;
}

std::size_t CallTree::slot_of(NodeId parent, FunctionId function) const {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  for (auto at = static_cast<std::size_t>(pair_key(parent, function) * kGoldenRatio >> 32);; ++at) {
    const std::size_t slot = at & (index_.size() - 1);
    const NodeId id = index_[slot];
    if (!id || (nodes[id].parent == parent && nodes[id].function == function)) return slot;
  }
}

NodeId CallTree::find_child(NodeId parent, FunctionId function) const {
  return index_[slot_of(parent, function)];
}

NodeId CallTree::child(NodeId parent, FunctionId function) {
  if (const NodeId known = find_child(parent, function)) return known;
  if (2 * nodes.size() >= index_.size()) {
    index_.assign(std::bit_ceil(2 * nodes.size() + 1), 0);
    for (NodeId id = 1; id < nodes.size(); ++id)
      index_[slot_of(nodes[id].parent, nodes[id].function)] = id;
  }
  const auto id = static_cast<NodeId>(nodes.size());
  index_[slot_of(parent, function)] = id;
  nodes.push_back({parent, function});
  return id;
}

const Row* Profile::row_of(FunctionId id) const {
  const auto found = row_index_.find(id);
  return found == row_index_.end() ? nullptr : &rows[found->second];
}

void Profile::derive() {
  total_up(tree);

  struct OpenRow : Row {
    std::uint32_t open = 0;
  };
  struct OpenEdge : Edge {
    std::uint32_t open = 0;
  };
  std::unordered_map<FunctionId, OpenRow> open_rows;
  std::unordered_map<std::uint64_t, OpenEdge> open_edges;
  const auto edge_of = [&](const Node& node) -> OpenEdge& {
    const FunctionId caller = tree.nodes[node.parent].function;
    return open_edges
        .try_emplace(pair_key(caller, node.function), OpenEdge{{caller, node.function}})
        .first->second;
  };
  tree.walk(
      [&](NodeId id) {
        const Node& node = tree.nodes[id];
        OpenRow& row = open_rows[node.function];
        OpenEdge& edge = edge_of(node);
        row.function = node.function;
        row.calls += node.calls;
        row.untimed_calls += node.untimed_calls;
        row.self += node.self;
        edge.calls += node.calls;
        if (row.open++ == 0) row.total += node.total;
        if (edge.open++ == 0) edge.total += node.total;
      },
      [&](NodeId id) {
        --open_rows[tree.nodes[id].function].open;
        --edge_of(tree.nodes[id]).open;
      });

  for (Row& row : rows) {
    if (const auto found = open_rows.find(row.function); found != open_rows.end())
      found->second.durations = std::move(row.durations);
  }
  rows.clear();
  for (auto& [function, row] : open_rows) rows.push_back(std::move(row));
  std::ranges::sort(rows, {}, [](const Row& row) {
    return std::tuple(-row.self.time, -row.total.time, row.function);
  });
  row_index_.clear();
  for (std::size_t i = 0; i < rows.size(); ++i) row_index_[rows[i].function] = i;

  edges.clear();
  for (const auto& [key, edge] : open_edges) {
    if (edge.caller != FunctionTable::kRoot) edges.push_back(edge);
  }
  std::ranges::sort(edges, {}, [](const Edge& edge) {
    return std::tuple(-edge.total.time, edge.caller, edge.callee);
  });

  std::ranges::stable_sort(notes, {}, &Note::node);
  values = by_name(*this, Kind::kValue);
  markers = by_name(*this, Kind::kMarker);
}

}  // namespace ticktree::callgraph
