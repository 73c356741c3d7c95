#include "report/style/table.h"

#include <gtest/gtest.h>

namespace ticktree::test {
namespace {

TEST(Wrapped, KeepsATimeWithItsUnit) {
  EXPECT_EQ(report::wrapped("they take 2.01 us.", 15, 2), "they take\n  2.01 us.");
  EXPECT_EQ(report::wrapped("they have 2000 uses", 15, 2), "they have 2000\n  uses");
  EXPECT_EQ(report::wrapped("they have 2000", 15, 2), "they have 2000");
}

}  // namespace
}  // namespace ticktree::test
