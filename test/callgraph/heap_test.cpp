#include <gmock/gmock.h>

#include "callgraph/model/heap_profile.h"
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

// Threads pass blocks among them, and their counters disagree.
TEST(Heap, MatchesBlocksThatThreadsWithSkewedClocksPassAround) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::array<std::vector<Step>, 3> threads;
    std::array<std::uint64_t, 3> skews = {0, random() % 2000, random() % 2000};
    std::uint64_t now = 0;
    for (std::int64_t block = 1; block <= 300; ++block) {
      for (const auto step : {allocate, release}) {
        const std::size_t thread = random() % threads.size();
        threads.at(thread).push_back(step(16 * block, (now += random() % 100) + skews.at(thread)));
      }
    }
    std::vector<Step> steps;
    for (const std::vector<Step>& thread : threads) {
      if (!steps.empty()) steps.push_back(next_thread());
      steps.insert(steps.end(), thread.begin(), thread.end());
    }
    const auto profile = Script(steps).profile();
    ASSERT_EQ(profile.heap->total.unfreed.bytes, 0) << "seed " << seed;
    ASSERT_THAT(profile.heap->bad_frees, testing::IsEmpty()) << "seed " << seed;
  }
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
