// A program that runs on the fake stack and calls the real hooks, as one built with -mfentry would.
// Its functions are the letters 'a' to 'z'.
#pragma once

#include <string>
#include <vector>

#include "runtime/stream/thread.h"
#include "test/runtime/fake_os.h"

namespace ticktree::test {

class FakeProgram {
 public:
  static constexpr std::size_t kEntryBytes = 5;  // The call of the entry hook,
  static constexpr std::size_t kExitEnd = 200;   // and where the call of the exit hook ends.

  FakeProgram();

  void call(char function);
  void call_without_hooks(char function);
  void give_back();                   // The innermost call returns.
  void jump_out(std::size_t frames);  // As longjmp does, with no hook.

  static std::uintptr_t start_of(char function);
  std::uint32_t first_site_of(char function) const;
  static void mute(std::uint32_t first_site);

  // The thread's ring. "a(b()c(!)" has b return, and c repaired. An indirect call has a * before
  // it, and a count its function and number, as in "b=3".
  std::string events() const;

 private:
  struct Open {
    char function;
    std::uintptr_t* return_slot;
  };

  std::vector<Open> open_;
};

// What the fake entry and exit calls lead to.
extern const std::uintptr_t kFakeHook;

}  // namespace ticktree::test
