#include "cli/installation.h"

#include <fmt/format.h>

#include "cli/os.h"
#include "trace/error.h"

namespace ticktree::cli {

static std::filesystem::path from_bin_dir(const char* folder) {
  return std::filesystem::weakly_canonical(os::own_path().parent_path() / folder);
}

// cmake/install.cmake says why there is a folder of our own.
InstallationPaths installation() {
  const std::filesystem::path lib_dir = from_bin_dir(TICKTREE_LIBDIR_FROM_BINDIR);
  if (os::kIsWindows) return {from_bin_dir(TICKTREE_INCLUDEDIR_FROM_BINDIR), lib_dir};
  return {lib_dir / "ticktree/include", lib_dir / "ticktree", true};
}

static std::filesystem::path runtime_library(const char* name) {
  // On Windows the runtime is one library, beside the command.
  std::filesystem::path library = os::kIsWindows ? os::own_path().replace_filename("ticktree.dll")
                                                 : from_bin_dir(TICKTREE_LIBDIR_FROM_BINDIR) / name;
  if (!std::filesystem::exists(library))
    throw Error(
        fmt::format("the runtime is missing from {}. Install Ticktree again.", library.string()));
  return library;
}

std::filesystem::path shared_runtime() { return runtime_library("libticktree.so.1"); }
std::filesystem::path heap_library() { return runtime_library("libticktree_heap.so.1"); }
std::filesystem::path waits_library() { return runtime_library("libticktree_waits.so.1"); }
std::filesystem::path imports_library() { return runtime_library("libticktree_imports.so.1"); }

}  // namespace ticktree::cli
