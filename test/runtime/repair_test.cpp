// The shadow stack follows the real one, whatever hooks were skipped.
#include <random>

#include "runtime/base/settings.h"
#include "runtime/unwind/rules.h"
#include "test/runtime/fake_program.h"

namespace ticktree::test {
namespace {

RUNTIME_TEST(Repair, EndsTheFramesThatAJumpSkipped) {
  FakeProgram program;
  for (const char function : {'a', 'b', 'c'}) program.call(function);
  program.jump_out(2);
  program.call('d');
  program.give_back();
  program.give_back();
  EXPECT_EQ(program.events(), "a(b(c(!!d())");
}

RUNTIME_TEST(Repair, FindsTheCallerThroughCodeWithoutHooks) {
  FakeProgram program;
  program.call('a');
  program.call_without_hooks('x');
  program.call_without_hooks('y');
  program.call('b');
  program.give_back();
  program.jump_out(2);
  program.give_back();
  EXPECT_EQ(program.events(), "a(b())");
}

RUNTIME_TEST(Repair, GivesEveryCallItsTrueCallerAmongRandomJumps) {
  std::mt19937 random(1);
  FakeProgram program;
  program.call('a');
  std::string expected = "a(";
  for (std::size_t depth = 0, steps = 0; steps < 2000; ++steps) {
    if (depth && random() % 8 == 0) {
      const std::size_t skipped = 1 + random() % depth;
      program.jump_out(skipped);
      expected.append(skipped, '!');
      depth -= skipped;
    } else if (depth && random() % 2) {
      program.give_back();
      expected += ')';
      --depth;
      continue;
    }
    const auto function = static_cast<char>('b' + random() % 4);
    program.call(function);
    expected += {function, '('};
    ++depth;
  }
  EXPECT_EQ(program.events(), expected);
}

RUNTIME_TEST(Repair, NamesTheMutedFunctionAboveATimedCall) {
  runtime::settings.mutes = true;
  FakeProgram program;
  program.call('a');
  for (const bool is_muted : {false, true}) {
    if (is_muted) FakeProgram::mute(program.first_site_of('b'));
    program.call('b');
    program.call('c');
    program.give_back();
    program.give_back();
  }
  EXPECT_EQ(program.events(), "a(b(c())b=1*c()");
}

RUNTIME_TEST(Rules, AreLearnedAgainForAModuleLoadedInAnothersPlace) {
  fake.is_permanent = false;
  const std::uintptr_t return_address = fake.address(300);
  fake.rules[return_address] = {16, -8, 0, false, FrameRule::kExact};
  EXPECT_EQ(runtime::learn_rule(return_address).rule.cfa_offset, 16);
  fake.rules[return_address].cfa_offset = 48;
  EXPECT_EQ(runtime::learn_rule(return_address).rule.cfa_offset, 16);
  fake.fingerprint = 3;
  EXPECT_EQ(runtime::RuleFinder().find(return_address), nullptr);
  EXPECT_EQ(runtime::learn_rule(return_address).rule.cfa_offset, 48);
}

}  // namespace
}  // namespace ticktree::test
