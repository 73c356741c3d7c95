// MiniDebugInfo: the compressed symbol table that Fedora and RHEL leave in a stripped file, in the
// section .gnu_debugdata. It holds only the functions that are not exported.
#pragma once

#include <memory>

#include "symbolizer/objects/image.h"

namespace ticktree::symbolizer {

// Null if there is none, it is damaged or too large, or this build has no liblzma.
std::shared_ptr<const Image> open_mini_debug_info(const Image& image);

}  // namespace ticktree::symbolizer
