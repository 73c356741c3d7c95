// Adds hooks and the runtime to a command of cl or clang-cl.
#pragma once

#include "toolchain/driver/invocation.h"

namespace ticktree::toolchain {

// Returns the new arguments, without the compiler.
Words microsoft_arguments(const Invocation& invocation, bool is_clang,
                          const InstallationPaths& paths, Instrumentation instrumentation);

}  // namespace ticktree::toolchain
