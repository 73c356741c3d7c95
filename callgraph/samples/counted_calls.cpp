#include "callgraph/samples/counted_calls.h"

#include <algorithm>
#include <set>

namespace ticktree::callgraph {
namespace {

// Only a caller's heaviest places get a share, so that the tree grows with the edges and not with
// all the paths that they could make.
constexpr std::size_t kMostPlaces = 16;
// A place's share of the caller's calls has the say of this many samples.
constexpr double kCallsAsSamples = 4;

}  // namespace

void CountedCalls::add_count(std::uint32_t site, std::uint64_t calls) {
  const std::uint32_t caller = process_.caller_of(site);
  edges_[process_.view(caller).code()]
      .try_emplace(process_.view(site).code(), Edge{caller, site, 0})
      .first->second.calls += calls;
}

CountedCalls::Place* CountedCalls::place_of(TreePosition position) {
  if (!edges_.contains(position.code) || !process_.was_recorded(position.state)) return nullptr;
  return &places_[position.code].try_emplace(position.node, Place{position.state}).first->second;
}

void CountedCalls::add_place(TreePosition position, std::uint64_t calls) {
  if (Place* place = place_of(position)) place->calls += static_cast<double>(calls);
}

void CountedCalls::add_samples(TreePosition position, CodeId callee, std::uint64_t samples) {
  Place* const place = place_of(position);
  if (!place) return;
  place->samples += static_cast<double>(samples);
  place->samples_by_callee[callee] += static_cast<double>(samples);
}

// Reverse post-order, from those that have a place already, so that recursion is entered where the
// program entered it.
std::vector<CodeId> CountedCalls::callers_first() const {
  std::vector<CodeId> order;
  std::set<CodeId> seen;
  using Next = std::map<CodeId, Edge>::const_iterator;
  for (const bool has_place : {true, false}) {
    for (const auto& [start, callees] : edges_) {
      if (places_.contains(start) != has_place || !seen.insert(start).second) continue;
      for (std::vector<std::pair<CodeId, Next>> path = {{start, callees.begin()}}; !path.empty();) {
        auto& [function, next] = path.back();
        if (next == edges_.at(function).end()) {
          order.push_back(function);
          path.pop_back();
        } else if (const auto callee = edges_.find(next++->first);
                   callee != edges_.end() && seen.insert(callee->first).second) {
          path.emplace_back(callee->first, callee->second.begin());
        }
      }
    }
  }
  std::ranges::reverse(order);
  return order;
}

void CountedCalls::place_calls_of(CodeId caller, Outcome& outcome) {
  const std::map<CodeId, Edge>& edges = edges_.at(caller);
  // A flight recording or a range of time may have lost every sign of who called the caller.
  if (!places_.contains(caller)) {
    const std::uint32_t site = edges.begin()->second.caller_site;
    const TreePosition lost =
        site ? walker_.enter(walker_.root(), process_.view(site)) : walker_.root();
    places_[caller][lost.node] = {lost.state};
  }
  std::vector<std::pair<NodeId, Place>> places(places_.at(caller).begin(),
                                               places_.at(caller).end());
  const bool is_shared = places.size() > 1;
  double all_calls = 0;
  for (const auto& [node, place] : places) all_calls += place.calls + 1;
  const auto by_calls = [all_calls](const Place& place) {
    return kCallsAsSamples * (place.calls + 1) / all_calls;
  };
  std::ranges::stable_sort(places, std::greater(), [&](const auto& entry) {
    return entry.second.samples + by_calls(entry.second);
  });
  places.resize(std::min(places.size(), kMostPlaces));

  for (const auto& [callee, edge] : edges) {
    const auto weight_of = [&, id = callee](const Place& place) {
      const auto found = place.samples_by_callee.find(id);
      return by_calls(place) + (found == place.samples_by_callee.end() ? 0 : found->second);
    };
    double weight_left = 0;
    for (const auto& [node, place] : places) weight_left += weight_of(place);
    std::uint64_t left = edge.calls;
    // From the lightest, so that the heaviest takes what rounding leaves.
    for (std::size_t i = places.size(); i--;) {
      const auto& [node, place] = places[i];
      const double share = std::min(weight_of(place) / weight_left, 0.999);
      const std::uint64_t calls =
          i ? static_cast<std::uint64_t>(static_cast<double>(left) * share) : left;
      weight_left -= weight_of(place);
      left -= calls;
      if (!calls) continue;
      const TreePosition position =
          walker_.enter({node, place.state, caller}, process_.view(edge.site));
      add_place(position, calls);
      if (!process_.is_collected(position.state)) continue;
      outcome.collected_calls += calls;
      if (position.node == node) continue;  // It is folded into its caller.
      Node& target = tree_.nodes[position.node];
      target.calls += calls;
      target.untimed_calls += calls;
      target.has_shared_calls |= is_shared;
      outcome.has_shared |= is_shared;
    }
  }
}

CountedCalls::Outcome CountedCalls::place() {
  Outcome outcome;
  for (const CodeId caller : callers_first()) place_calls_of(caller, outcome);
  return outcome;
}

}  // namespace ticktree::callgraph
