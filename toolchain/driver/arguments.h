// Reads a gcc or clang command line just far enough to tell what the driver is going to do.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "toolchain/driver/host.h"

namespace ticktree::toolchain {

enum class LinkKind {
  kNone,
  kPartial,       // -r: the result is another object file.
  kFreestanding,  // A program without libc, which the runtime needs.
  kStatic,
  kDynamic,
};

struct DriverWork {
  bool preprocesses = false;
  bool compiles = false;  // Turns source into code or a precompiled header.
  LinkKind link = LinkKind::kNone;
  bool names_libc = false;                // -lc is among the user's own libraries.
  bool chooses_hooks = false;             // -finstrument-functions, or one of its variants.
  bool chooses_build_id = false;          // Of any style, "none" included.
  std::string output;                     // Empty if the driver chooses the name.
  std::vector<std::string> sources;       // Those that it compiles.
  std::vector<std::string> target_flags;  // Those that change which machine the code is for.
};

// Replaces each @FILE by its words, as the driver would. One that cannot be read stays as it is.
std::vector<std::string> expand_response_files(std::span<const std::string> arguments,
                                               const CompilerHost& host);

// A query (--version), or a command that the driver will refuse as incomplete, does no work.
DriverWork driver_work(std::span<const std::string> arguments);

}  // namespace ticktree::toolchain
