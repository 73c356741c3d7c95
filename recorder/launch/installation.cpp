#include "recorder/launch/installation.h"

#include <fmt/format.h>

#include <array>

#include "platform/environment.h"
#include "trace/error.h"

namespace ticktree::recorder {

static std::filesystem::path from_bin_dir(const char* folder) {
  return std::filesystem::weakly_canonical(platform::own_path().parent_path() / folder);
}

// cmake/install.cmake says why there is a folder of our own.
toolchain::InstallationPaths installation() {
  const std::filesystem::path lib_dir = from_bin_dir(TICKTREE_LIBDIR_FROM_BINDIR);
  if (platform::kIsWindows) return {from_bin_dir(TICKTREE_INCLUDEDIR_FROM_BINDIR), lib_dir};
  return {lib_dir / "ticktree/include", lib_dir / "ticktree", true};
}

std::filesystem::path runtime_library(format::RecordingOption::Library library) {
  constexpr std::array kSuffixes = {"", "_heap", "_waits", "_imports"};
  // On Windows the runtime is one library, beside the command.
  std::filesystem::path path = platform::kIsWindows
                                   ? platform::own_path().replace_filename("ticktree.dll")
                                   : from_bin_dir(TICKTREE_LIBDIR_FROM_BINDIR) /
                                         fmt::format("libticktree{}.so.1", kSuffixes.at(library));
  if (!std::filesystem::exists(path))
    throw Error(
        fmt::format("the runtime is missing from {}. Install Ticktree again.", path.string()));
  return path;
}

}  // namespace ticktree::recorder
