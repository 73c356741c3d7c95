// Opens an executable or library of whichever format it has.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "symbolizer/objects/image.h"

namespace ticktree::symbolizer {

// Null if the file is neither little-endian ELF nor PE.
std::shared_ptr<const Image> parse_image(MappedFile file, std::string path);
std::shared_ptr<const Image> open_image(const std::string& path);

void add_function_symbols(const Image& image, std::vector<Symbol>& symbols);

}  // namespace ticktree::symbolizer
