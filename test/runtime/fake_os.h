// An operating system of make-believe for runtime/os/os.h: one module, whose code is an array, a
// stack that is another, and a trace file in memory.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <map>

#include "runtime/os/os.h"

namespace ticktree::test {

struct FakeOs {
  static constexpr std::size_t kCodeBytes = 1 << 16;
  static constexpr std::size_t kFunctionBytes = 256;
  static constexpr std::size_t kStackWords = 1 << 14;

  alignas(4096) std::uint8_t code[kCodeBytes];
  alignas(4096) std::uintptr_t stack[kStackWords];
  std::map<std::uintptr_t, FrameRule> rules;  // By return address.
  std::uint32_t fingerprint = 1;  // Another value stands for a module loaded in its place.
  bool is_permanent = true;
  bool is_code_writable = true;
  std::uint64_t disk_bytes = 64 << 20;
  std::uint64_t now_ns = 1000;

  std::uintptr_t address(std::size_t offset) const {
    return reinterpret_cast<std::uintptr_t>(code) + offset;
  }
};

extern FakeOs fake;

// The runtime's state is global and is never undone, so a test runs in a child of its own.
void in_own_process(void (*test)());

#define RUNTIME_TEST(suite, name)                    \
  void suite##name();                                \
  TEST(suite, name) { in_own_process(suite##name); } \
  void suite##name()

}  // namespace ticktree::test
