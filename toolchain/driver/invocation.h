// A user's compiler command, as the two dialects (gnu.h and microsoft.h) receive it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string_view>

#include "toolchain/table/hooks.h"

namespace ticktree::toolchain {

enum class Instrumentation {
  kAfterInlining,  // The functions that the optimiser kept, where the compiler can do that.
  kEveryFunction,  // Every function of the source, inlined or not.
};

struct InstallationPaths {
  std::filesystem::path include_dir;
  std::filesystem::path lib_dir;
  bool is_elf = false;  // Its libraries are then no use to a Windows target.
};

struct Invocation {
  Words compiler;   // With the launchers in front of it, such as ccache.
  Words typed;      // The arguments as they were typed, which is how they are passed on.
  Words arguments;  // The same with response files expanded, which is how they are read.
};

inline void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

inline bool contains(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

inline bool contains_any(const Words& words, const Words& wanted) {
  return std::ranges::find_first_of(words, wanted) != words.end();
}

}  // namespace ticktree::toolchain
