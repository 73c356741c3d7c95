// The site table, and the ids that it hands out.
#include "runtime/sites/sites.h"
#include "test/runtime/fake_program.h"

namespace ticktree::test {
namespace {

void call_each_pair(FakeProgram& program) {
  for (char caller = 'b'; caller <= 'z'; ++caller) {
    program.call(caller);
    for (char callee = 'b'; callee <= 'z'; ++callee) {
      program.call(callee);
      program.give_back();
    }
    program.give_back();
  }
}

RUNTIME_TEST(Sites, AreOneForEachCallerAndKeepTheirIdsAsTheTableGrows) {
  FakeProgram program;
  program.call('a');
  const std::uintptr_t first_table = runtime::site_table;
  call_each_pair(program);
  const std::uint32_t sites = runtime::site_count();
  EXPECT_EQ(sites, format::kFirstRealSite + 1 + 25 + 25 * 25);
  EXPECT_NE(runtime::site_table, first_table);
  call_each_pair(program);
  EXPECT_EQ(runtime::site_count(), sites);
}

RUNTIME_TEST(Sites, OfOneFunctionShareItsFirstSite) {
  FakeProgram program;
  for (const char function : {'a', 'b', 'c', 'b'}) program.call(function);
  const std::uint32_t second_call = runtime::this_thread->top()->id;
  EXPECT_NE(second_call, program.first_site_of('b'));
  EXPECT_EQ(runtime::first_site_of(second_call), program.first_site_of('b'));
}

RUNTIME_TEST(Sites, OfAnUnloadedModuleAreNotTakenForItsSuccessors) {
  fake.is_permanent = false;
  FakeProgram program;
  const auto id_of_a_call = [&program] {
    program.call('a');
    const std::uint32_t id = runtime::this_thread->top()->id;
    program.give_back();
    return id;
  };
  const std::uint32_t first = id_of_a_call();
  EXPECT_EQ(id_of_a_call(), first);
  fake.fingerprint = 3;
  EXPECT_NE(id_of_a_call(), first);
  fake.fingerprint = 1;
  EXPECT_EQ(id_of_a_call(), first);
}

}  // namespace
}  // namespace ticktree::test
