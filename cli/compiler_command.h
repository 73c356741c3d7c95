// Turns a user's compiler command into the one that `ticktree cc` executes.
//
// The user's words keep their order, and only what the step at hand uses is added, so that
// configure checks and -Werror builds behave as they do with the bare compiler. The function is
// pure: it sees the outside through `CompilerHost`. It builds on compiler_arguments.cpp, and
// compiler_host.cpp has the real host. `ticktree_instrument` in CMake uses the same flags.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/compiler_host.h"

namespace ticktree::cli {

enum class Instrumentation {
  kAfterInlining,  // The functions that the optimiser kept, where the compiler can do that.
  kEveryFunction,  // Every function of the source, inlined or not.
};

struct InstallationPaths {
  std::filesystem::path include_dir;
  std::filesystem::path lib_dir;
  bool is_elf = false;  // Its libraries are then no use to a Windows target.
};

// The same command with the hooks of basic blocks, if one of its sources matches a pattern: a glob
// for the end of the path, from a folder's start.
std::vector<std::string> with_line_hooks(std::vector<std::string> command,
                                         const std::vector<std::string>& patterns,
                                         const CompilerHost& host = system_compiler_host());

// `command` is the compiler, perhaps behind launchers such as ccache, and then its arguments.
std::vector<std::string> compiler_command(std::vector<std::string> command,
                                          const InstallationPaths& paths,
                                          Instrumentation instrumentation,
                                          const CompilerHost& host = system_compiler_host());

}  // namespace ticktree::cli
