// Reads little-endian ELF files of either word size and any machine, on any host.
//
// libelf is not used because traces from Linux are read on Windows too, where elfutils does not
// build. All that is needed is four flat tables, each read through a Cursor that cannot overrun.
#pragma once

#include <string_view>
#include <vector>

#include "symbolizer/objects/image.h"

namespace ticktree::symbolizer::elf {

// Fills `image` from its file. False if that is not ELF.
bool parse(Image& image);

void add_function_symbols(const Image& image, std::vector<Symbol>& symbols);

// What the dynamic loader reads.
struct Dynamic {
  std::string_view interpreter;
  std::string_view soname;
  std::string_view rpath;
  std::string_view runpath;
  std::vector<std::string_view> needed;
};
Dynamic read_dynamic(const Image& image);

bool imports(const Image& image, std::string_view name);
bool defines(const Image& image, std::string_view name);

}  // namespace ticktree::symbolizer::elf
