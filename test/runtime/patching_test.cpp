// What happens to the code of a muted function, and what the generated stubs do.
#include "runtime/hooks/patching.h"

#include <cstring>

#include "runtime/base/settings.h"
#include "runtime/hooks/patches.h"
#include "runtime/sites/facts.h"
#include "test/runtime/fake_program.h"

namespace ticktree::test {
namespace {

using Code = std::vector<std::uint8_t>;

Code code_of(char function) {
  const auto* start = reinterpret_cast<const std::uint8_t*>(FakeProgram::start_of(function));
  return {start, start + FakeOs::kFunctionBytes};
}

std::uint64_t counter(format::Diagnostic diagnostic) {
  return runtime::process->counters[static_cast<std::size_t>(diagnostic)];
}

// Leaves a open, with b muted and hot.
struct HotCall : FakeProgram {
  HotCall() {
    runtime::settings.mutes = runtime::settings.patches = true;
    runtime::open_counters(true);
    call('a');
    for (int i = 0; i < 200; ++i) {
      call('b');
      give_back();
      if (!i) mute(first_site_of('b'));
    }
  }

  const runtime::Patch* entry() const { return runtime::patch_before(start_of('b') + kEntryBytes); }
  std::uint64_t& count() const {
    return format::counters_of(*runtime::this_thread->ring).counters[0];
  }
};

// As gcc's call of the entry hook would: with the function's own return address above the stub's.
void run_stub(std::uintptr_t stub, std::uintptr_t return_address) {
  asm volatile("sub $128, %%rsp\n push %1\n call *%0\n add $136, %%rsp"
               :
               : "r"(stub), "r"(return_address)
               : "r10", "r11", "cc", "memory");
}

RUNTIME_TEST(Patching, SkipsTheExitAndRedirectsTheEntryOfAHotMutedFunction) {
  const HotCall program;
  EXPECT_EQ(code_of('b')[FakeProgram::kExitEnd - 5], 0xA9);
  ASSERT_TRUE(program.entry() && program.entry()->stub);
  EXPECT_EQ(code_of('a')[FakeProgram::kExitEnd - 5], 0xE8);
}

RUNTIME_TEST(Patching, MakesAStubThatCountsItsCaller) {
  const HotCall program;
  const std::uint64_t before = program.count();
  for (int i = 0; i < 3; ++i) run_stub(program.entry()->stub, FakeProgram::start_of('a') + 21);
  EXPECT_EQ(program.count(), before + 3);
}

// Callers from b to z take the stub through each of its forms.
RUNTIME_TEST(Patching, CountsEachOfManyCallersApartAndIsStillUndone) {
  runtime::settings.mutes = runtime::settings.patches = true;
  FakeProgram program;
  const Code before = code_of('a');
  const std::uint64_t* counters = nullptr;
  for (char newest = 'b'; newest <= 'z'; ++newest) {
    program.call(newest);
    for (int i = 0; i < 200; ++i) {
      program.call('a');
      program.give_back();
      if (!counters) FakeProgram::mute(program.first_site_of('a'));
      counters = format::counters_of(*runtime::this_thread->ring).counters;
    }
    program.give_back();
    const runtime::Patch* const entry =
        runtime::patch_before(FakeProgram::start_of('a') + FakeProgram::kEntryBytes);
    ASSERT_TRUE(entry);
    std::vector<std::uint64_t> expected(counters, counters + 26);
    for (char caller = 'b'; caller <= newest; ++caller) {
      run_stub(entry->stub, FakeProgram::start_of(caller) + 20);
      ++expected[caller - 'b'];
      ASSERT_EQ(std::vector(counters, counters + 26), expected) << caller << " of " << newest;
    }
  }
  runtime::restore_function(program.first_site_of('a'), FakeProgram::start_of('a'));
  EXPECT_EQ(code_of('a'), before);
}

RUNTIME_TEST(Patching, IsUndoneByteForByte) {
  FakeProgram pristine;
  const Code before = code_of('b');
  HotCall program;
  EXPECT_NE(code_of('b'), before);
  runtime::restore_function(program.first_site_of('b'), FakeProgram::start_of('b'));
  EXPECT_EQ(code_of('b'), before);
  program.call('b');
  program.give_back();
  EXPECT_TRUE(program.events().find("b=1b()") != std::string::npos);
}

RUNTIME_TEST(Patching, CountsEveryCallAndSaysSoWhereCodeCannotBeWritten) {
  fake.is_code_writable = false;
  const HotCall program;
  EXPECT_EQ(program.entry(), nullptr);
  EXPECT_EQ(counter(format::Diagnostic::kCodeNotWritable), 1U);
  const std::string events = program.events();
  const auto singly = std::count(events.begin(), events.end(), '=') - 1;
  EXPECT_EQ(format::RingCounters::read(program.count()).calls + singly, 199U);
}

TEST(HookCalls, AreFoundThroughEachLinkersPlt) {
  const std::uintptr_t plt = fake.address(0x8000);
  const std::uintptr_t slot = fake.address(0x9000);
  std::memcpy(reinterpret_cast<void*>(slot), &kFakeHook, sizeof kFakeHook);
  const Code gnu = {};
  const Code with_branch_protection = {0xF3, 0x0F, 0x1E, 0xFA, 0xF2};
  const Code mold = {0xF3, 0x0F, 0x1E, 0xFA, 0x41, 0xBB, 1, 0, 0, 0};
  const Code something_else = {0x50};
  for (const Code* prefix : {&gnu, &with_branch_protection, &mold, &something_else}) {
    Code entry = *prefix;
    entry.insert(entry.end(), {0xFF, 0x25, 0, 0, 0, 0});
    const auto displacement = static_cast<std::int32_t>(slot - (plt + entry.size()));
    std::memcpy(&entry[entry.size() - 4], &displacement, sizeof displacement);
    std::memcpy(reinterpret_cast<void*>(plt), entry.data(), entry.size());
    EXPECT_EQ(runtime::hook_behind(plt), prefix == &something_else ? 0 : kFakeHook);
  }
}

TEST(HookCalls, AreNotRedirectedAcrossTwoCacheLines) {
  const auto edit_at = [](std::size_t offset) {
    return runtime::redirect_edit({fake.address(offset), kFakeHook, 5, false}, fake.address(0))
        .address;
  };
  EXPECT_NE(edit_at(59), 0U);
  for (const std::size_t offset : {60, 61, 62}) EXPECT_EQ(edit_at(offset), 0U);
  EXPECT_NE(edit_at(63), 0U);
}

}  // namespace
}  // namespace ticktree::test
