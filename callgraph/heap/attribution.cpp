#include "callgraph/heap/attribution.h"

#include <algorithm>

#include "callgraph/heap/block_tracker.h"
#include "callgraph/heap/paths.h"
#include "callgraph/replay/tree_walker.h"

namespace ticktree::callgraph {
namespace {

// The node that a stack's own time went to.
class NodeFinder {
 public:
  NodeFinder(const LoadedProcess& process, const ShadowStacks& stacks, CallTree& tree)
      : process_(process), stacks_(stacks), walker_(process, tree) {
    found_[0] = {walker_.root(), true};
  }

  NodeId node_of(std::uint32_t stack) {
    std::vector<std::uint32_t> unknown;
    for (std::uint32_t at = stack; !found_[at].is_known; at = stacks_.entries[at].parent)
      unknown.push_back(at);
    for (auto at = unknown.rbegin(); at != unknown.rend(); ++at) {
      const auto [parent, site] = stacks_.entries[*at];
      const TreePosition above = walker_.approach(
          found_[parent].position, stacks_.entries[parent].site, site, [](auto...) {});
      found_[*at] = {walker_.enter(above, process_.view(site)), true};
    }
    return found_[stack].position.node;
  }

 private:
  struct Found {
    TreePosition position;
    bool is_known = false;
  };

  const LoadedProcess& process_;
  const ShadowStacks& stacks_;
  TreeWalker walker_;
  std::unordered_map<std::uint32_t, Found> found_;  // By stack.
};

bool is_cut(const HeapProfile& heap, PathId path) {
  for (; path; path = heap.paths[path].caller) {
    const Function& function = heap.functions[heap.paths[path].function];
    if (is_loaders(function)) return false;  // Its entry point has no unwind table.
    if (function.kind == Kind::kSynthetic) return true;
  }
  return false;
}

Origin describe(const BlockTracker& tracker, const BlockTracker::Source& source, PathId path,
                const Function& recorded, HeapProfile& heap) {
  const PathId users = users_frame(heap, path);
  const HeapProcess& process = tracker.summary;
  return {.path = path,
          .owner = recorded.kind != Kind::kRoot ? heap.functions.intern(recorded)
                   : users                      ? heap.paths[users].function
                           : heap.functions.intern({.kind = Kind::kSynthetic, .name = "(system)"}),
          .tag = source.key.tag,
          .heap = source.key.heap,
          .size_class = source.key.size_class,
          .remainder = !process.has_exited                      ? Remainder::kCutShort
                       : process.is_scanned && !source.key.heap ? Remainder::kReachable
                                                                : Remainder::kUnscanned,
          .is_system = source.costs.unfreed.blocks &&
                       ((!users && !is_cut(heap, path)) ||
                        (!source.costs.lost.blocks && is_runtimes_own(heap, path))),
          .costs = source.costs};
}

void add_groups(const BlockTracker& tracker, std::size_t first_origin, HeapProfile& heap) {
  std::vector<HeapCosts> tags(heap.tags.size());
  for (std::size_t i = first_origin; i < heap.origins.size(); ++i) {
    const Origin& origin = heap.origins[i];
    tags[origin.tag] += origin.costs;
    heap.heaps[origin.heap].costs += origin.costs;
    heap.total += origin.costs;
  }
  for (std::size_t tag = tags.size(); tag--;) {
    if (tag) tags[heap.tags[tag].parent] += tags[tag];
    heap.tags[tag].costs += tags[tag];
    heap.tags[tag].peak_bytes += tag ? tracker.tags[tag].peak : tracker.summary.peak.bytes;
  }
  for (std::size_t i = 0; i < tracker.heaps.size(); ++i)
    heap.heaps[i].peak_bytes += tracker.heaps[i].peak;
}

bool fill(const LoadedProcess& process, ShadowStacks& stacks, BlockTracker& tracker) {
  return for_each_operation(
      process, stacks, [&](const Operation& operation) { return tracker.is_early(operation); },
      [&](std::span<const Operation> operations) { tracker.take(operations); });
}

void take_off_handed_on(const BlockTracker::Source& source, Node& node) {
  node.self.allocated_bytes -= std::min(source.handed_on_bytes, node.self.allocated_bytes);
}

// A forked child commonly ends with _exit, and exec discards a program's blocks on purpose.
bool should_have_exited(const LoadedProcess& process, const BlockTracker& tracker) {
  const format::ProcessHeader& header = process.process.header;
  return !tracker.is_forked() &&
         std::ranges::none_of(process.recording.processes, [&](const trace::Process& other) {
           return other.header.pid == header.pid && other.header.parent_pid == header.parent_pid &&
                  other.header.started_unix_ns > header.started_unix_ns;
         });
}

void count_pools_once(const LoadedProcess& process, const ShadowStacks& stacks,
                      const BlockTracker& tracker, std::span<Profile> threads) {
  std::unordered_map<std::uint32_t, std::vector<const BlockTracker::Source*>> pools;  // By stream.
  for (const BlockTracker::Source& source : tracker.sources) {
    if (source.handed_on_bytes && source.key.is_counted)
      pools[source.key.stream].push_back(&source);
  }
  for (Profile& profile : threads) {
    const auto own = pools.find(profile.threads[0].stream);
    if (own == pools.end()) continue;
    NodeFinder nodes(process, stacks, profile.tree);
    for (const BlockTracker::Source* source : own->second) {
      const NodeId id = nodes.node_of(source->key.place.stack);
      take_off_handed_on(*source, profile.tree.nodes[id]);
    }
    profile.derive();
  }
}

}  // namespace

void attribute_heap(const LoadedProcess& process, Profile& profile, std::span<Profile> threads) {
  if (!process.has_allocations()) return;
  profile.has_allocations = true;
  // Figures from only some processes would pass for those of all, so if one process lacks events,
  // the heap is left out altogether.
  const bool is_spoiled = profile.diagnostics.count(trace::Diagnostic::kBlocksUnknown);
  const auto result = profile.heap ? profile.heap : std::make_shared<HeapProfile>();
  HeapProfile& heap = *result;
  ShadowStacks stacks;
  BlockTracker tracker(process, heap);
  tracker.tells_threads_apart = tracker.has_custom_heaps() && !threads.empty();
  const bool is_whole = fill(process, stacks, tracker);
  if (is_whole) count_pools_once(process, stacks, tracker, threads);
  if (!is_whole) profile.diagnostics.add(trace::Diagnostic::kBlocksUnknown);
  profile.heap = is_whole && !is_spoiled ? result : nullptr;
  if (!profile.heap) return;
  tracker.close();

  PathNamer namer(process, stacks, heap);
  NodeFinder nodes(process, stacks, profile.tree);
  const std::size_t first_origin = heap.origins.size();
  for (const BlockTracker::Source& source : tracker.sources) {
    if (!source.key.is_selected || (!source.key.is_counted && !source.costs.at_peak_bytes))
      continue;
    // What came before the window has no node in the tree.
    const NodeId id = source.key.is_counted ? nodes.node_of(source.key.place.stack) : 0;
    Node& node = profile.tree.nodes[id];
    if (source.key.is_counted) take_off_handed_on(source, node);
    node.self.unfreed_bytes += source.costs.unfreed.bytes;
    node.self.lost_bytes += source.costs.lost.bytes;
    node.self.at_peak_bytes += source.costs.at_peak_bytes;
    heap.origins.push_back(describe(tracker, source, namer.path_of(source.key.place),
                                    profile.function(node.function), heap));
  }
  add_groups(tracker, first_origin, heap);
  const auto is_users_block = [](const Origin& origin) {
    return origin.costs.unfreed.blocks && !origin.is_system;
  };
  tracker.summary.spoils_verdict =
      !tracker.summary.has_exited &&
      std::ranges::any_of(std::span(heap.origins).subspan(first_origin), is_users_block) &&
      should_have_exited(process, tracker);
  for (const auto& [misuse, seen] : tracker.misuses) {
    heap.bad_frees.push_back({misuse.is_double, namer.path_of(misuse.freed),
                              namer.path_of(misuse.allocated), namer.path_of(misuse.first_freed),
                              seen.bytes, seen.blocks});
  }
  heap.processes.push_back(std::move(tracker.summary));
  profile.diagnostics.add(tracker.diagnostics);
}

}  // namespace ticktree::callgraph
