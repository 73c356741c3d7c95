// The segments of the file that a bounded recording writes again and again.
#include "runtime/output/slots.h"

#include "runtime/base/settings.h"
#include "runtime/base/upcalls.h"
#include "runtime/output/storage.h"
#include "test/runtime/fake_program.h"

namespace ticktree::test {
namespace {

using runtime::release_slot;
using runtime::take_slot;

void start(format::Mode mode, std::uint64_t segments) {
  runtime::settings.mode = mode;
  runtime::settings.max_size = segments * format::kSegmentBytes;
  runtime::upcall::start_recording(runtime::HookShape::kBare);
}

RUNTIME_TEST(Slots, AreReusedOldestFirstAndNeverWhileHeld) {
  start(format::Mode::kFlight, 4);
  const std::uint64_t first = take_slot(0, false);
  const std::uint64_t second = take_slot(0, false);
  const std::uint64_t third = take_slot(0, false);
  EXPECT_EQ(take_slot(0, false), 0U);
  runtime::hold_slot(first);
  for (const std::uint64_t slot : {first, third, second}) release_slot(slot);
  EXPECT_EQ(take_slot(0, false), third);
  EXPECT_EQ(take_slot(0, false), second);
  EXPECT_EQ(take_slot(0, false), 0U);
  release_slot(first);
  EXPECT_EQ(take_slot(0, false), first);
}

RUNTIME_TEST(Slots, PassTheSizeLimitOnlyIfEssentialAndThenSaySo) {
  start(format::Mode::kSummary, 2);
  const auto& counters = runtime::process->counters;
  const auto& excess = counters[static_cast<std::size_t>(format::Diagnostic::kOverSizeLimit)];
  EXPECT_NE(take_slot(0, true), 0U);
  EXPECT_EQ(take_slot(0, true), 0U);
  EXPECT_EQ(excess, 0U);
  EXPECT_NE(runtime::take_essential_slot(), 0U);
  EXPECT_NE(excess, 0U);
}

RUNTIME_TEST(Slots, KeepAFlightRecordingAtItsSize) {
  start(format::Mode::kFlight, 8);
  FakeProgram program;
  program.call('a');
  for (std::uint32_t i = 0; i < 10 * format::kRingWords; ++i) {
    program.call('b');
    program.give_back();
  }
  EXPECT_GE(runtime::this_thread->ring->header.sequence, 20U);
  EXPECT_EQ(runtime::storage_size(), runtime::settings.max_size);
}

RUNTIME_TEST(Slots, AreFewerOnADiskThatIsNearlyFull) {
  fake.disk_bytes = 5 * format::kSegmentBytes;
  start(format::Mode::kFlight, 128);
  int slots = 0;
  while (take_slot(0, false)) ++slots;
  EXPECT_TRUE(slots >= 2 && slots <= 4) << slots;
}

}  // namespace
}  // namespace ticktree::test
