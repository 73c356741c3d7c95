// Feeds any bytes to the symbolizer's own parsers: ELF, PE, DWARF's address tables, and names. A
// file with debug data also has --args planned for it, from its prototypes and its machine code.
#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "recorder/arguments/capture_planner.h"
#include "symbolizer/dwarf/tables.h"
#include "symbolizer/names/declaration.h"
#include "symbolizer/names/names.h"
#include "symbolizer/objects/elf.h"
#include "symbolizer/objects/mini_debug_info.h"
#include "symbolizer/objects/open.h"
#include "symbolizer/objects/pe.h"
#include "symbolizer/objects/symbol_table.h"
#include "trace/os.h"

namespace {

using namespace ticktree;

void plan_arguments(std::string_view bytes) {
  static const std::string path = (std::filesystem::temp_directory_path() /
                                   fmt::format("ticktree-fuzz.{}.so", trace::own_process_id()))
                                      .string();
  std::ofstream(path, std::ios::binary) << bytes;
  symbolizer::Module module({.path = path}, {});
  recorder::RecordingOptions options;
  for (const char* request : {"*", "*(item->next->name, item->sizes[1], pair.second, item->kind)"})
    options.arguments.emplace_back(request);
  recorder::CapturePlanner planner(options);
  std::string captures;
  for (const symbolizer::Function& function : module.functions())
    planner.add_function(module, function, {.name = function.name, .signature = function.signature},
                         captures);
  planner.end_of_plan();
  std::filesystem::remove(path);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ticktree::symbolizer;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (const auto image = parse_image({bytes}, "input")) {
    std::vector<Symbol> symbols;
    add_function_symbols(*image, symbols);
    SymbolTable table(symbols, pe::read_fragments(*image));
    for (SymbolTable::Index i = 0; i < table.size(); ++i) {
      table.find(table.describe(i).start);
      table.source_hint(i);
    }
    std::vector<std::shared_ptr<const void>> storage;
    dwarf::LineTable(image->debug_bytes(".debug_line", storage)).first_row_at(0x1140);
    if (image->format == Image::Format::kElf) {
      elf::read_dynamic(*image);
      elf::defines(*image, "main");
      if (const auto inner = open_mini_debug_info(*image)) add_function_symbols(*inner, symbols);
      if (image->has_dwarf()) plan_arguments(bytes);
    } else {
      pe::defines(*image, "main");
    }
    return 0;
  }
  dwarf::LineTable(bytes).first_row_at(size);
  std::vector<Range> ranges;
  for (const unsigned version : {4U, 5U}) {
    dwarf::AddressSpace{version, 8, 4, 0, bytes, bytes}.read_list(0, ranges);
  }
  if (size > 400) return 0;  // A broken image is a slow name, and no new one.
  is_standard_library(bytes);
  variant_rank(bytes);
  shorten({demangle(bytes), split_declaration(bytes)}, size % 50);
  return 0;
}
