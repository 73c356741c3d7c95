#include "callgraph/heap/address_map.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace ticktree::test {
namespace {

TEST(AddressMap, AgreesWithAnOrderedMapAndNeverMovesAValue) {
  for (const std::uint64_t stride : {1ULL, 16ULL, 4096ULL, 1ULL << 32, 1ULL << 52}) {
    std::mt19937 random(1);
    callgraph::AddressMap<std::uint64_t> map;
    std::map<std::uint64_t, const std::uint64_t*> model;
    for (int step = 0; step < 20000; ++step) {
      const std::uint64_t address = random() % 3000 * stride;
      const bool is_known = model.contains(address);
      ASSERT_EQ(map.find(address), is_known ? model[address] : nullptr);
      if (is_known && random() % 2) {
        ASSERT_EQ(*map.erase(address), address);
        ASSERT_EQ(map.erase(address), nullptr);
        model.erase(address);
        continue;
      }
      const auto [value, is_new] = map.insert(address);
      ASSERT_NE(is_new, is_known);
      *value = address;
      ASSERT_EQ(model.emplace(address, value).first->second, value);
    }
    map.for_each([&](std::uint64_t address) { EXPECT_EQ(model.erase(address), 1U); });
    EXPECT_TRUE(model.empty());
  }
}

}  // namespace
}  // namespace ticktree::test
