// What each call does to the tree of tree_builder.h. This is the inner loop of every replay, and
// of the runtime's summary mode.
#pragma once

#include "trace/format/cost_model.h"
#include "trace/format/durations.h"

namespace ticktree::format {

struct TreeNode {
  uint64_t self;
  uint64_t calls;
  uint64_t untimed;   // Of those, the ones that were only tallied.
  uint64_t overhead;  // The runtime's pauses here, which `self` leaves out.
  uint64_t allocations;
  uint64_t allocated_bytes;
  uint32_t parent;  // Lower than the node's own index. Node 0 is the root.
  uint32_t key;
  uint32_t detail;  // A row of the durations, or for a value or marker 1 + its index.
  uint16_t state;
  uint8_t is_note;
  uint8_t is_flat;  // Under an overflow node, whose children hold all deeper calls too.
};

// A node, by the bytes from the root's start to its own end. It takes no multiplying to find, and
// is never 0.
using NodeEnd = uint32_t;
constexpr NodeEnd node_end(uint32_t index) { return (index + 1) * NodeEnd{sizeof(TreeNode)}; }
constexpr uint32_t node_index(NodeEnd end) { return end / NodeEnd{sizeof(TreeNode)} - 1; }
TICKTREE_HOT_INLINE TreeNode& node_at(TreeNode* root, size_t end) {
  return reinterpret_cast<TreeNode*>(reinterpret_cast<char*>(root) + end)[-1];
}

struct SiteTotals {
  uint64_t calls;
  uint64_t counted;  // Further calls, from Counted events. They are in no node.
  // Corrected, in fine ticks. Read it as signed, and while no call of the site is open. Each exit
  // overwrites what the calls within it have added, so recursion counts once.
  uint64_t time;
  NodeEnd last_parent;  // The node that `last_child` was looked up under.
  NodeEnd last_child;
  NodeEnd measured_parent;  // `last_parent` if the calls there are measured, or else 0.
  uint32_t last_row;        // Where `last_child` has its durations, in bytes.
  uint32_t durations;       // Of the function whose key this site is.
};

struct TreeFrame {
  NodeEnd caller;          // The node to return to.
  uint32_t site;           // 0 if not measured.
  uint64_t entered;        // On the corrected clock.
  uint64_t entered_ticks;  // 0 if the entry was not seen, and the call has no duration.
  uint64_t site_time;      // What the site's time would have been at `entered`.
};

// A stretch of entries and exits; see PlainRun in decoder.h. It holds what changes with each of
// them, so that a loop can keep that in registers, and hands it back when it goes.
template <typename Builder, typename Host>
class TreeRun {
 public:
  explicit TreeRun(Builder& builder, uint32_t frames = 0)
      : builder_(builder),
        sites_(builder.sites_.begin()),
        nodes_(builder.nodes_.begin()),
        rows_(builder.durations_.rows().begin()),
        frame_(builder.frames_.begin() + builder.depth_),
        floor_(frame_ - frames),
        node_(builder.node_),
        now_(builder.now_),
        hooks_{builder.clock_.model, builder.clock_.now - (now_ << kFineBits)} {}
  TreeRun(const TreeRun&) = delete;
  TreeRun& operator=(const TreeRun&) = delete;
  TICKTREE_HOT_INLINE ~TreeRun() {
    builder_.depth_ = static_cast<uint32_t>(frame_ - builder_.frames_.begin());
    builder_.node_ = node();
    builder_.now_ = now_;
    builder_.clock_.now = corrected_now();
  }

  bool can_leave() const { return frame_ != floor_; }
  uint32_t frames() const { return static_cast<uint32_t>(frame_ - floor_); }
  uint64_t elapsed() const { return now_ - builder_.now_; }

  TICKTREE_HOT_INLINE void advance(uint64_t ticks) {
    node_at(nodes_, node_).self += ticks;
    now_ += ticks;
  }

  TICKTREE_HOT_INLINE void enter(uint32_t site) {
    hooks_.enter();
    ++push(site, 0, now_).calls;
    ++node_at(nodes_, node_).calls;
  }

  TICKTREE_HOT_INLINE void leave(Code how) {
    hooks_.leave(how);
    const TreeFrame& frame = *--frame_;
    const TreeNode& node = node_at(nodes_, node_);
    const uint64_t time = corrected_now() - frame.entered;
    node_ = frame.caller;
    sites_[frame.site].time = frame.site_time + time;
    if (how != kSuspend && frame.entered_ticks) [[likely]]
      end(node, rows_[node.detail], time, frame.entered_ticks);
  }

  // Most calls make none, and need no frame.
  TICKTREE_HOT_INLINE void call(uint32_t id, uint64_t ticks) {
    SiteTotals* totals = &sites_[id];
    if (totals->measured_parent != node()) [[unlikely]]
      totals = &sites_[measured_site(id)];
    TreeNode& node = node_at(nodes_, sites_[id].last_child);
    Row& row = *reinterpret_cast<Row*>(reinterpret_cast<char*>(rows_) + sites_[id].last_row);
    const uint64_t time = hooks_.call(ticks);
    ++node.calls;
    ++totals->calls;
    node.self += ticks;
    totals->time += time;
    now_ += ticks;
    end(node, row, time, now_ - ticks);
  }

  TICKTREE_HOT_INLINE void tally(uint32_t id) {
    hooks_.tally();
    ++sites_[measured_site(id)].calls;
    TreeNode& node = node_at(nodes_, sites_[id].last_child);
    ++node.calls;
    ++node.untimed;
  }

  // `age` is on the corrected clock.
  TICKTREE_HOT_INLINE SiteTotals& push(uint32_t id, uint64_t age, uint64_t entered_ticks) {
    const uint32_t site = measured_site(id);
    *frame_++ = {node(), site, corrected_now() - age, entered_ticks, sites_[site].time - age};
    node_ = sites_[id].last_child;
    return sites_[site];
  }

 private:
  using Row = typename DurationTable<Host>::Row;

  NodeEnd node() const { return static_cast<NodeEnd>(node_); }
  uint64_t corrected_now() const { return hooks_.now + (now_ << kFineBits); }

  TICKTREE_HOT_INLINE void end(const TreeNode& node, Row& row, uint64_t time, uint64_t began) {
    const uint64_t ticks = whole_ticks(time);
    builder_.durations_.add(row, ticks);
    builder_.host_.ended(node.key, ticks, began);
  }

  // Sets the site's `last_child`, and says where its call is added: to the site itself, or to 0.
  TICKTREE_HOT_INLINE uint32_t measured_site(uint32_t id) {
    const SiteTotals& site = sites_[id];
    if (site.measured_parent == node()) [[likely]]
      return id;
    if (site.last_parent == node()) return 0;
    builder_.look_up(id, node());
    nodes_ = builder_.nodes_.begin();
    rows_ = builder_.durations_.rows().begin();
    return site.measured_parent ? id : 0;
  }

  Builder& builder_;
  SiteTotals* const sites_;
  TreeNode* nodes_;
  Row* rows_;
  TreeFrame* frame_;
  const TreeFrame* const floor_;
  size_t node_;  // A NodeEnd, as wide as an address.
  uint64_t now_;
  CorrectedClock hooks_;  // It is not told of `now_`, which saves two steps for each event.
};

}  // namespace ticktree::format
