// Turns a user's compiler command into the one that `ticktree cc` executes.
//
// The user's words keep their order, and only what the step at hand uses is added, so that
// configure checks and -Werror builds behave as they do with the bare compiler. The functions are
// pure: they see the outside through `CompilerHost`. The flags come from toolchain/table.
#pragma once

#include "toolchain/driver/host.h"
#include "toolchain/driver/invocation.h"

namespace ticktree::toolchain {

// The same command with the hooks of basic blocks, if one of its sources matches a pattern: a glob
// for the end of the path, from a folder's start.
Words with_line_hooks(const Words& command, const Words& patterns,
                      const CompilerHost& host = system_compiler_host());

// The same command, and if it links, one whose program starts on standby.
Words with_standby(const Words& command, const CompilerHost& host = system_compiler_host());

// `command` is the compiler, perhaps behind launchers such as ccache, and then its arguments.
Words compiler_command(const Words& command, const InstallationPaths& paths,
                       Instrumentation instrumentation,
                       const CompilerHost& host = system_compiler_host());

}  // namespace ticktree::toolchain
