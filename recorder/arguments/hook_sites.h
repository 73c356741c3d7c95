// Finds the calls of hooks in a function's machine code, and follows values between each and the
// function's edge. clang calls its entry hook after moving the arguments aside, and its exit hook
// before it puts the result in place.
//
// Any call that stands where a hook would is reported. The runtime asks only about real hooks.
#pragma once

#include <bitset>
#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "recorder/arguments/locations.h"

namespace ticktree::recorder {

// False if this build lacks the disassembler, and so finds no hooks.
bool can_read_machine_code();

struct EntrySite {
  std::uint64_t return_address = 0;
  RegisterContents passed;  // What the caller put in each register, by the registers at the hook.
  std::bitset<format::kRegisterCount> is_kept;  // Beyond the hook: so the function uses it.
  // The caller's stack that the function's code refers to, from the stack pointer at its start.
  std::set<std::int64_t> used_offsets;
};

struct ExitSite {
  std::uint64_t return_address = 0;
  RegisterContents returned;  // What each register will hold at the return, likewise.
  bool stores_later = false;  // A result in memory may not be complete yet.
};

std::vector<EntrySite> find_entry_sites(std::string_view code, std::uint64_t start);
std::vector<ExitSite> find_exit_sites(std::string_view code, std::uint64_t start);

}  // namespace ticktree::recorder
