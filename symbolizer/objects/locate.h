// Finds the files that describe a module, and accepts none that belongs to another build.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "symbolizer/objects/image.h"
#include "symbolizer/objects/types.h"

namespace ticktree::symbolizer {

struct Located {
  std::shared_ptr<const Image> image;  // Null if there is a problem.
  Problem problem = Problem::kNone;
  std::string explanation;
};

// The module itself or, failing that, a debug file with its build-id.
Located locate_module(const ModuleIdentity& identity, const SearchPaths& search);

// The separate debug file, by build-id or by debuglink. May be null.
std::shared_ptr<const Image> locate_debug_file(const Image& image, const std::string& recorded_path,
                                               const SearchPaths& search);

// The file in which dwz has put what several debug files share. Empty if `image` has none.
Located locate_shared_dwarf(const Image& image, const SearchPaths& search);

// Where a file that `image` refers to as `path`, such as a .dwo or a .pdb, might be now.
std::vector<std::string> companion_paths(const Image& image, const std::string& path,
                                         const SearchPaths& search);

}  // namespace ticktree::symbolizer
