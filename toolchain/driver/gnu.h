// Adds hooks and the runtime to a command of gcc, clang, or a compiler that takes their options.
#pragma once

#include "toolchain/driver/host.h"
#include "toolchain/driver/invocation.h"

namespace ticktree::toolchain {

// Both return the new arguments, without the compiler.
Words gnu_arguments(const Invocation& invocation, const InstallationPaths& paths,
                    Instrumentation instrumentation, const CompilerHost& host);
Words gnu_arguments_with_standby(const Invocation& invocation, const CompilerHost& host);
Words gnu_arguments_with_line_hooks(const Invocation& invocation, const CompilerHost& host);

}  // namespace ticktree::toolchain
