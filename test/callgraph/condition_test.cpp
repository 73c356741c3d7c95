#include "callgraph/rules/condition.h"

#include <gmock/gmock.h>

#include "trace/error.h"

namespace ticktree::test {
namespace {

using callgraph::Condition;
using Datum = callgraph::Value;

TEST(Condition, ComparesIntegersExactlyWhateverTheirSign) {
  const Datum largest = {Datum::Type::kUnsigned, UINT64_MAX};
  const Datum minus_one = {Datum::Type::kSigned, UINT64_MAX};
  EXPECT_TRUE(Condition("n > 18,446,744,073,709,551,614").holds(largest));
  EXPECT_FALSE(Condition("n == -1").holds(largest));
  EXPECT_TRUE(Condition("n==-1").holds(minus_one));
  EXPECT_TRUE(Condition("n < 0x0").holds(minus_one));
  EXPECT_TRUE(Condition("n > -1.5").holds(minus_one));
}

TEST(Condition, TakesAnEnumeratorByNameOrNumber) {
  const Datum scan = {Datum::Type::kEnumerator, 1, "kScan"};
  for (const char* text : {"verb == kScan", "verb == 1", "verb != kGet", "verb ~ *Scan"})
    EXPECT_TRUE(Condition(text).holds(scan)) << text;
  EXPECT_FALSE(Condition("verb == kGet").holds(scan));
}

TEST(Condition, PartsAMembersNameFromATextWithOperatorsInIt) {
  const Condition condition("query->sql == 'a <= b'");
  EXPECT_EQ(condition.name(), "query->sql");
  EXPECT_TRUE(condition.holds({Datum::Type::kText, 0, "a <= b"}));
  EXPECT_FALSE(condition.holds({Datum::Type::kText, 0, "a <= b", true}));
}

TEST(Condition, NeverHoldsOfWhatIsUnknown) {
  EXPECT_FALSE(Condition("n != 1").holds({}));
  EXPECT_FALSE(Condition("n == 0").holds({}));
}

TEST(Condition, NeedsANameARelationAndAValue) {
  for (const char* text : {"", "n", "n ==", "== 1", "n ! 1"})
    EXPECT_THROW(Condition{text}, Error) << text;
}

}  // namespace
}  // namespace ticktree::test
