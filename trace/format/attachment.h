// How `ticktree attach` and `ticktree resume` reach a process whose hooks are silent.
//
//   process    maps a page named kStandbyMark, once it is ready for the signal
//   attach     writes REQUEST_FOLDER/request, and locks RAW_FOLDER/attached
//   attach     sends kRequestSignal, with the folder's token as its value
//   process    records as the request says, and writes RAW_FOLDER/answer
//   attach     drops its lock, or dies
//   process    notices that, lets go of its trace, and is on standby again
//
// A request is its folder's name and then NAME=VALUE for each variable, each ending in a zero. A
// signal with the token 0 only makes the process look at the lock, and at its pause.
#pragma once

#include "trace/format/checksum.h"

namespace ticktree::format {

// One of the two that glibc keeps for itself. Samples come by it too.
constexpr int kRequestSignal = 32;

// The 1 is this protocol's version. The number of seccomp filters at the program's start follows.
constexpr const char* kStandbyMark = "ticktree-standby-1.";
constexpr const char* kRequestFolder = "/tmp/ticktree-attach-";  // And the token, in decimal.
constexpr const char* kRequestFile = "request";
constexpr const char* kAttachedFile = "attached";
constexpr const char* kAnswerFile = "answer";

constexpr const char* kBegunAnswer = "begun";
constexpr const char* kBusyAnswer = "busy";  // Another `attach` is recording it.

// The kernel does not tell a handler which system call it has interrupted. A sender that can see
// the call puts 1 + its number in si_errno, and this in si_pid to show which call it means.
inline int32_t identity_of_wait(uint64_t first, uint64_t second, uint64_t sp, uint64_t pc) {
  const uint64_t words[] = {first, second, sp, pc};
  return static_cast<int32_t>(checksum(words, sizeof words));
}

}  // namespace ticktree::format
