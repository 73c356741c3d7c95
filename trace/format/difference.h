// Takes an earlier state of a TreeBuilder from a later one: two snapshots of a stream give the
// stretch between them. A value's least and greatest stay those of the whole.
#pragma once

#include "trace/format/tree_builder.h"

namespace ticktree::format {

// A snapshot ends each open call at its own guess, so it may hold a little more than a later one.
constexpr void take_away(uint64_t& whole, uint64_t part) { whole -= part < whole ? part : whole; }

template <typename Host>
void TreeBuilder<Host>::subtract_node(TreeNode& node, const TreeBuilder& earlier,
                                      const TreeNode& old) {
  take_away(node.self, old.self);
  take_away(node.calls, old.calls);
  take_away(node.untimed, old.untimed);
  take_away(node.overhead, old.overhead);
  take_away(node.allocations, old.allocations);
  take_away(node.allocated_bytes, old.allocated_bytes);
  if (!node.is_note || !old.is_note) return;
  ValueTotals& value = values_[node.detail - 1];
  take_away(value.count, earlier.value_of(old).count);
  value.sum -= earlier.value_of(old).sum;
}

template <typename Host>
bool TreeBuilder<Host>::drop_empty_nodes() {
  Array<uint32_t, Host> numbers;  // First whether each node stays, and then its new number.
  if (!numbers.grow_to(nodes_.size())) return false;
  for (const SampleTotals& row : samples_.rows()) numbers[row.node] |= row.ns || row.events;
  for (size_t i = nodes_.size(); --i;) {
    const TreeNode& node = nodes_[i];
    numbers[i] |=
        node.is_note ? value_of(node).count != 0 : node.self || node.calls || node.allocations;
    numbers[node.parent] |= numbers[i];
  }
  uint32_t kept = 1;
  numbers[0] = 0;
  for (size_t i = 1; i < nodes_.size(); ++i) {
    if (!numbers[i]) continue;
    nodes_[kept] = nodes_[i];
    nodes_[kept].parent = numbers[nodes_[i].parent];
    numbers[i] = kept++;
  }
  nodes_.shrink_to(kept);
  samples_.renumber(numbers.begin());
  numbers.release();
  return true;
}

template <typename Host>
bool TreeBuilder<Host>::subtract(const TreeBuilder& earlier) {
  Array<uint32_t, Host> ours;  // By earlier node; 0 for one that is not here, as for the root.
  if (!ours.grow_to(earlier.nodes_.size())) return false;
  for (size_t i = 0; i < earlier.nodes_.size(); ++i) {
    const TreeNode& old = earlier.nodes_[i];
    if (i && (!old.parent || ours[old.parent])) ours[i] = index_entry(ours[old.parent], old.key);
    if (!i || ours[i]) subtract_node(nodes_[ours[i]], earlier, old);
  }
  for (SampleTotals row : earlier.samples_.rows()) {
    row.node = ours[row.node];
    samples_.subtract(row);
  }
  ours.release();
  take_away(samples_.cpu_ns, earlier.samples_.cpu_ns);
  take_away(samples_.preempted_ns, earlier.samples_.preempted_ns);

  for (size_t i = 1; i < earlier.durations_.rows().size(); ++i) {
    const auto& old = earlier.durations_.rows()[i];
    if (old.key < sites_.size() && sites_[old.key].durations)
      durations_.subtract(sites_[old.key].durations, earlier.durations_, old);
  }
  for (const uint32_t id : earlier.used_sites_) {
    if (id >= sites_.size()) continue;
    take_away(sites_[id].calls, earlier.sites_[id].calls);
    take_away(sites_[id].counted, earlier.sites_[id].counted);
    sites_[id].time -= earlier.sites_[id].time;
  }
  return drop_empty_nodes();
}

}  // namespace ticktree::format
