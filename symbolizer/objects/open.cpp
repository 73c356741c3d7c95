#include "symbolizer/objects/open.h"

#include <utility>

#include "symbolizer/objects/elf.h"
#include "symbolizer/objects/pe.h"

namespace ticktree::symbolizer {

void add_function_symbols(const Image& image, std::vector<Symbol>& symbols) {
  if (image.format == Image::Format::kElf) {
    elf::add_function_symbols(image, symbols);
  } else {
    pe::add_function_symbols(image, symbols);
  }
}

std::shared_ptr<const Image> parse_image(MappedFile file, std::string path) {
  auto image = std::make_shared<Image>();
  image->file = std::move(file);
  image->path = std::move(path);
  if (elf::parse(*image) || pe::parse(*image)) return image;
  return nullptr;
}

std::shared_ptr<const Image> open_image(const std::string& path) {
  return parse_image(map_file(path), path);
}

}  // namespace ticktree::symbolizer
