#include "cli/installation.h"

#include <fmt/core.h>

#include "cli/os.h"
#include "trace/error.h"

namespace ticktree::cli {

InstallationPaths installation() {
  const std::filesystem::path bin = os::own_path().parent_path();
  return {std::filesystem::weakly_canonical(bin / TICKTREE_INCLUDEDIR_FROM_BINDIR),
          std::filesystem::weakly_canonical(bin / TICKTREE_LIBDIR_FROM_BINDIR)};
}

std::filesystem::path shared_runtime() {
  std::filesystem::path library = installation().lib_dir / "libticktree.so.1";
  if (!std::filesystem::exists(library))
    throw Error(
        fmt::format("the runtime is missing from {}. Install Ticktree again.", library.string()));
  return library;
}

}  // namespace ticktree::cli
