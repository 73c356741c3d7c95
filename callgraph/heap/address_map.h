// A map for millions of insertions and removals of nearby addresses, whose values never move.
//
// Unlike std::unordered_map it neither allocates nor divides for each of them, and neighbours in
// the program's memory are neighbours in its buckets.
#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "trace/format/inlining.h"

namespace ticktree::callgraph {

constexpr std::uint64_t kGolden = 0x9E3779B97F4A7C15;

// Addresses within 2^kSpanBits bytes keep their order, and the spans are scattered.
template <unsigned kSpanBits>
std::uint64_t neighbourly_hash(std::uint64_t address, std::uint64_t salt = 0) {
  const std::uint64_t span = ((address >> kSpanBits) + salt) * kGolden >> 32;
  return (address >> 4) + address % 16 * 4099 + span;
}

template <typename Value>
class AddressMap {
 public:
  Value* find(std::uint64_t address) {
    Node* const node = *link_to(address);
    return node ? &node->value : nullptr;
  }

  // The address's value, and whether it is new. A new one is left for the caller to fill in.
  TICKTREE_HOT_INLINE std::pair<Value*, bool> insert(std::uint64_t address) {
    if (spare_ == nullptr) add_spare();
    Node** const link = link_to(address);
    if (*link) return {&(*link)->value, false};
    Node* const node = *link = std::exchange(spare_, spare_->next);
    node->address = address;
    node->next = nullptr;
    return {&node->value, true};
  }

  // Returns the value that the address had, or null. It lasts until the next insertion.
  TICKTREE_HOT_INLINE const Value* erase(std::uint64_t address) {
    Node** const link = link_to(address);
    if (!*link) return nullptr;
    Node* const node = std::exchange(*link, (*link)->next);
    node->next = std::exchange(spare_, node);
    return &node->value;
  }

  // `visit` may not change the map.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (const Node* node : buckets_) {
      for (; node; node = node->next) visit(node->value);
    }
  }

 private:
  struct Node {
    std::uint64_t address = 0;
    Node* next = nullptr;
    Value value;
  };

  TICKTREE_HOT_INLINE Node** link_to(std::uint64_t address) {
    Node** link = &buckets_[neighbourly_hash<12>(address) & (buckets_.size() - 1)];
    while (*link && (*link)->address != address) link = &(*link)->next;
    return link;
  }

  // Call this only when no node is free.
  TICKTREE_OUT_OF_LINE void add_spare() {
    if (2 * nodes_.size() >= buckets_.size()) {
      buckets_.assign(2 * buckets_.size(), nullptr);
      for (Node& node : nodes_) {
        node.next = nullptr;
        *link_to(node.address) = &node;
      }
    }
    spare_ = &nodes_.emplace_back();
  }

  std::vector<Node*> buckets_ = std::vector<Node*>(2);
  std::deque<Node> nodes_;
  Node* spare_ = nullptr;
};

}  // namespace ticktree::callgraph
