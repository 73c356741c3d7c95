// Sums one stream into a calling-context tree, in raw ticks. The runtime's summary mode and every
// reader run this same code, which is why a summary equals the tree of a full trace.
//
// It is a visitor of decoder.h. `Host` is a Memory of array.h that also answers:
//
//   function_of(site)            the key of the site's nodes: its function's first site, or the
//                                site itself if that is indirect
//   state_below(state, key)      16 bits that a node derives from its parent's; the root's are 0
//   measures(state)              whether such a node's calls enter the durations and site totals
//   ended(key, ticks, began)     told of each call that ends: its duration, and when it began
//
// A value or marker is a node too. It must not share its key with a function.
//
// Self times stay raw. A duration is corrected here, because the number of hooks that ran within
// one call is not kept.
#pragma once

#include "trace/format/cost_model.h"
#include "trace/format/decoder.h"
#include "trace/format/durations.h"
#include "trace/format/sample_table.h"
#include "trace/format/tree_run.h"
#include "trace/format/values.h"

namespace ticktree::format {

template <typename Host>
class TreeBuilder {
 public:
  using Run = TreeRun<TreeBuilder, Host>;

  // With `raw`, durations are left as measured. After `max_nodes`, new paths overflow.
  TreeBuilder(Host host, HookCost cost, bool raw, uint32_t max_nodes)
      : host_(host), clock_{{cost, raw}}, max_nodes_(max_nodes) {
    failed_ = !nodes_.grow_to(1) || !durations_.start() || !index_.grow_to(64);
  }
  TreeBuilder(const TreeBuilder&) = delete;
  TreeBuilder& operator=(const TreeBuilder&) = delete;
  ~TreeBuilder() {
    nodes_.release();
    index_.release();
    sites_.release();
    used_sites_.release();
    values_.release();
    frames_.release();
    durations_.release();
    samples_.release();
  }

  // Between chunks, as calibration improves.
  void set_cost(HookCost cost) { clock_.model.recalibrate(cost); }

  // Makes room for a visit of so many sites and further frames. False if memory ran out, now or
  // earlier: the totals are then incomplete.
  [[nodiscard]] bool prepare(uint32_t site_count, size_t more_frames) {
    failed_ = failed_ || !sites_.grow_to(site_count) || !frames_.grow_to(depth_ + more_frames);
    return !failed_;
  }

  void advance(uint64_t ticks) {
    top().self += ticks;
    now_ += ticks;
    clock_.advance(ticks);
  }
  void enter(uint32_t site) { Run(*this).enter(site); }
  void tally(uint32_t site) { Run(*this).tally(site); }

  void overhead(uint64_t ticks) {
    top().overhead += ticks;
    now_ += ticks;
    clock_.overhead(ticks);
  }

  void resume(uint32_t site, uint64_t age) {
    Run(*this).push(site, (age - 1) << kFineBits, age ? now_ - (age - 1) : 0);
  }

  void leave(Code how) {
    Run(*this).leave(how);
    repaired_ += how == kRepairedExit;
  }

  void on(const event::Allocation& allocation) {
    ++top().allocations;
    top().allocated_bytes += allocation.size;
  }
  void on(const event::Value& value) {
    log(host_.function_of(value.site), {value.type, value.bits});
  }
  void on(const event::Marker& marker) {
    log(host_.function_of(marker.site),
        {NumberType::kUnsigned, static_cast<uint64_t>(int64_t{marker.color} + 1)});
  }
  void on(const event::OffCpu& off) {
    if (off.blocked_ns) log(kBlockedSite, {NumberType::kUnsigned, off.blocked_ns});
    if (off.preempted_ns) log(kPreemptedSite, {NumberType::kUnsigned, off.preempted_ns});
  }

  void on(const event::Counted& counted) {
    use_site(counted.site);
    sites_[counted.site].counted += counted.calls;
  }

  void on(const event::Sample& sample) {
    samples_.cpu_ns += sample.cpu_ns;
    samples_.preempted_ns += sample.preempted_ns;
    if (!sample.ns && !sample.events) return;
    const uint32_t dead = sample.dead_frames < depth_ ? sample.dead_frames : depth_;
    const uint32_t node = node_index(dead ? frames_[depth_ - dead].caller : node_);
    failed_ |= !samples_.add(SampleTotals::of(node, sample), max_nodes_);
  }

  // Sets the clock that values are stamped with, when a stream starts or goes on after a gap.
  void jump_to(uint64_t ticks) { now_ = ticks; }

  // The payload of kTotals. `FieldWriter& out` receives it.
  template <typename Writer>
  void save(Writer& out) const;
  // Adds saved totals to these, and takes over their open frames. There must be none open here.
  [[nodiscard]] bool absorb(FieldReader& in, uint32_t site_count);
  // Leaves what has been added since the stream's tree was `earlier`. Nothing can be added after.
  [[nodiscard]] bool subtract(const TreeBuilder& earlier);

  const Array<TreeNode, Host>& nodes() const { return nodes_; }
  const DurationTable<Host>& durations() const { return durations_; }
  const SampleTable<Host>& samples() const { return samples_; }
  const ValueTotals& value_of(const TreeNode& node) const { return values_[node.detail - 1]; }
  const Array<uint32_t, Host>& used_sites() const { return used_sites_; }
  const SiteTotals& site(uint32_t id) const { return sites_[id]; }
  uint64_t repaired() const { return repaired_; }
  uint64_t now() const { return now_; }
  uint32_t node() const { return node_index(node_); }
  uint32_t depth() const { return depth_; }
  Host& host() { return host_; }

 private:
  friend Run;

  TreeNode& top() const { return node_at(nodes_.begin(), node_); }

  TICKTREE_OUT_OF_LINE void look_up(uint32_t id, NodeEnd parent) {
    use_site(id);
    const uint32_t found = child(node_index(parent), host_.function_of(id), false);
    SiteTotals& site = sites_[id];
    site.last_parent = parent;
    site.last_child = node_end(found);
    site.last_row = nodes_[found].detail * uint32_t{sizeof(typename DurationTable<Host>::Row)};
    site.measured_parent = nodes_[found].detail ? parent : 0;
  }

  void use_site(uint32_t id) {
    if (sites_[id].last_parent) return;
    sites_[id].last_parent = ~0U;
    failed_ |= !used_sites_.push(id);
  }

  uint32_t& index_entry(uint32_t parent, uint32_t key) const {
    const uint64_t hash = (uint64_t{parent} << 32 | key) * 0x9E3779B97F4A7C15;
    for (size_t at = static_cast<size_t>(hash >> 32);; ++at) {
      uint32_t& entry = index_[at & (index_.size() - 1)];
      if (!entry || (nodes_[entry].parent == parent && nodes_[entry].key == key)) return entry;
    }
  }

  uint32_t child(uint32_t parent, uint32_t key, bool is_note) {
    if (nodes_[parent].is_flat) parent = nodes_[parent].parent;
    if (const uint32_t found = index_entry(parent, key))
      return nodes_[found].is_note == is_note ? found : parent;
    const bool overflowing = nodes_[parent].key == kOverflowSite;
    // At last only the root's overflow grows, which the number of functions bounds.
    if (overflowing && nodes_[parent].parent && nodes_.size() >= 3 * size_t{max_nodes_})
      return child(child(0, kOverflowSite, false), key, is_note);
    if (!overflowing && key != kOverflowSite && nodes_.size() >= max_nodes_)
      return child(child(parent, kOverflowSite, false), key, is_note);
    return add_node(parent, key, is_note, overflowing);
  }

  uint32_t add_node(uint32_t parent, uint32_t key, bool is_note, bool is_flat) {
    TreeNode node = {};
    node.parent = parent;
    node.key = key;
    node.is_note = is_note;
    node.is_flat = is_flat;
    node.state = host_.state_below(nodes_[parent].state, key);
    if (is_note) {
      failed_ |= !values_.grow_to(values_.size() + 1);
      node.detail = static_cast<uint32_t>(values_.size());
    } else if (host_.measures(node.state)) {
      node.detail = durations_of(key);
    }
    failed_ = failed_ || !grow_index() || !nodes_.push(node);
    if (failed_) return parent;
    return index_entry(parent, key) = static_cast<uint32_t>(nodes_.size() - 1);
  }

  uint32_t durations_of(uint32_t key) {
    if (!sites_[key].durations) sites_[key].durations = durations_.add_row(key);
    return sites_[key].durations;
  }

  bool grow_index() {
    if (2 * nodes_.size() < index_.size()) return true;
    Array<uint32_t, Host> larger;
    if (!larger.grow_to(2 * index_.size())) return false;
    index_.release();
    index_ = larger;
    for (uint32_t i = 1; i < nodes_.size(); ++i) index_entry(nodes_[i].parent, nodes_[i].key) = i;
    return true;
  }

  void log(uint32_t key, Number number) {
    add_value(child(node(), key, true), ValueTotals::of(number, now_));
  }

  void add_value(uint32_t node, const ValueTotals& totals) {
    if (nodes_[node].is_note) values_[nodes_[node].detail - 1].add(totals);
  }

  // `ours` receives this builder's node for each saved one.
  bool absorb_nodes(FieldReader& in, uint32_t site_count, Array<uint32_t, Host>& ours);
  bool absorb_rest(FieldReader& in, uint32_t site_count, const Array<uint32_t, Host>& ours);
  void subtract_node(TreeNode& node, const TreeBuilder& earlier, const TreeNode& old);
  bool drop_empty_nodes();

  Host host_;
  CorrectedClock clock_;
  bool failed_ = false;
  uint32_t max_nodes_;
  NodeEnd node_ = node_end(0);
  uint32_t depth_ = 0;
  uint64_t now_ = 0;
  uint64_t repaired_ = 0;
  Array<TreeNode, Host> nodes_;
  Array<uint32_t, Host> index_;  // Open addressing, by parent and key.
  Array<SiteTotals, Host> sites_;
  Array<uint32_t, Host> used_sites_;
  Array<ValueTotals, Host> values_;
  Array<TreeFrame, Host> frames_;
  DurationTable<Host> durations_;
  SampleTable<Host> samples_;
};

}  // namespace ticktree::format
