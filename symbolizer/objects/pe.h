// Reads Windows executables and DLLs, on any host. Addresses are relative to the image base.
#pragma once

#include <string_view>
#include <vector>

#include "symbolizer/objects/image.h"

namespace ticktree::symbolizer::pe {

// Fills `image` from its file. False if that is not PE.
bool parse(Image& image);

// The COFF symbols, or else the exports. Neither records sizes.
void add_function_symbols(const Image& image, std::vector<Symbol>& symbols);

// The ranges of x64's .pdata, each with the entry point that its chain of unwind data leads to.
std::vector<Fragment> read_fragments(const Image& image);

std::vector<std::string_view> needed_libraries(const Image& image);
bool imports(const Image& image, std::string_view name);
bool defines(const Image& image, std::string_view name);

}  // namespace ticktree::symbolizer::pe
