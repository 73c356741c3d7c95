// The state word, and how a hook commits through it.
#include "runtime/stream/event.h"
#include "test/runtime/fake_program.h"

namespace ticktree::test {
namespace {

using runtime::Frame;
using runtime::State;

TEST(State, HoldsTheTopFrameAndThePositionInOneWord) {
  static Frame frames[3];
  const State state = State(frames + 1, 5, format::kRingWords - 2).after(1, +1);
  EXPECT_EQ(state.top(), frames + 2);
  EXPECT_EQ(state.index(), format::kRingWords - 1);
  EXPECT_EQ(state.after(0, -1).after(0, -1).top(), frames);
}

TEST(State, IsRenewedEvenWhereItsGenerationWraps) {
  static Frame frame;
  State state(&frame, 0, 7);
  for (int i = 0; i < 1000; ++i) {
    const State next = state.renewed(&frame, 7);
    ASSERT_NE(next.bits, state.bits);
    ASSERT_EQ(std::pair(next.top(), next.index()), std::pair(&frame, 7U));
    state = next;
  }
}

RUNTIME_TEST(Commit, FailsAndChangesNothingIfAHandlerGotInFirst) {
  FakeProgram program;
  program.call('a');
  runtime::Thread& thread = *runtime::this_thread;
  const State interrupted = thread.load_state();
  program.call('b');
  program.give_back();
  const State after_handler = thread.load_state();
  EXPECT_FALSE(runtime::commit_word(thread, interrupted, format::event_word(format::kExit, 0), -1));
  EXPECT_EQ(thread.state, after_handler.bits);
  EXPECT_EQ(program.events(), "a(b()");
}

RUNTIME_TEST(Commit, FailsWhileTheRingAsksForAttention) {
  FakeProgram program;
  program.call('a');
  runtime::Thread& thread = *runtime::this_thread;
  thread.ring->header.limit = 0;
  EXPECT_FALSE(
      runtime::commit_word(thread, thread.load_state(), format::event_word(format::kExit, 0), -1));
  program.give_back();
  EXPECT_EQ(program.events(), "a()");
  EXPECT_NE(thread.ring->header.limit, 0U);
}

}  // namespace
}  // namespace ticktree::test
