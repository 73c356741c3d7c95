#include <gmock/gmock.h>

#include "callgraph/heap/heap_profile.h"
#include "test/callgraph/script.h"

namespace ticktree::test {
namespace {

using trace::Diagnostic;

TEST(Heap, MatchesAFreeThatAnotherCoreStampedJustBeforeItsAllocation) {
  const auto profile = Script({allocate(64, 1000), next_thread(), release(64, 990)}).profile();
  EXPECT_EQ(profile.heap->total.allocated.blocks, 1);
  EXPECT_EQ(profile.heap->total.unfreed.bytes, 0);
  EXPECT_THAT(profile.heap->bad_frees, testing::IsEmpty());
}

TEST(Heap, KeepsABlockThatWasStampedJustBeforeTheFreeOfItsAddress) {
  const auto profile =
      Script({allocate(64, 10), release(64, 1000), next_thread(), allocate(64, 990)}).profile();
  EXPECT_EQ(profile.heap->total.unfreed.bytes, 16);
  EXPECT_EQ(profile.diagnostics.count(Diagnostic::kUnseenFrees), 0);
}

TEST(Heap, StillReportsAFreeLongBeforeItsAllocation) {
  const auto profile = Script({allocate(64, 100000), next_thread(), release(64, 990)}).profile();
  EXPECT_EQ(profile.heap->total.unfreed.bytes, 16);
  EXPECT_EQ(profile.diagnostics.count(Diagnostic::kUnknownFrees), 1);
}

TEST(Heap, CallsABlockTemporaryOnlyIfItIsFreedNext) {
  const auto profile = Script({allocate(64, 1), allocate(80, 2), release(64, 3), release(80, 4),
                               allocate(64, 5), release(64, 6)})
                           .profile();
  EXPECT_EQ(profile.heap->total.temporaries, 1);
}

}  // namespace
}  // namespace ticktree::test
