// One ELF or PE file: its sections, identity and symbols. The bytes are untrusted: whatever is
// damaged is left out. Every view points into the file and lives as long as the Image.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/objects/os.h"
#include "symbolizer/objects/range_index.h"

namespace ticktree::symbolizer {

enum class Binding : std::uint8_t { kGlobal, kWeak, kLocal };

struct Symbol {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string_view name;
  std::string_view file;          // The source of a symbol with internal linkage, if recorded.
  std::uint32_t file_repeat = 0;  // How many earlier sources had the same file name.
  Binding binding = Binding::kGlobal;
  bool size_is_bound = false;  // The size is unknown: it ends at the next symbol, or at `size`.
};

struct Section {
  std::string_view name;
  std::string_view bytes;
  std::uint64_t address = 0;
  std::uint64_t size = 0;  // In memory.
  std::uint32_t type = 0;
  std::uint32_t link = 0;
  bool is_code = false;
  bool is_compressed = false;
};

// A piece of a function that lies apart from its entry point.
struct Fragment {
  Range range;
  std::uint64_t entry = 0;
};

struct Image {
  enum class Format { kElf, kPe };

  Format format = Format::kElf;
  std::string path;
  MappedFile file;
  unsigned word_size = 8;
  std::uint16_t machine = 0;
  std::uint64_t image_base = 0;  // Added to a module's address to give DWARF's. Zero for ELF.
  std::string build_id;
  std::string_view pdb_path;
  std::vector<Section> sections;
  bool has_symbol_table = false;  // A full one, beyond the exports.

  const Section* section(std::string_view name) const;
  bool has_debug_section(std::string_view name) const;
  bool has_dwarf() const { return has_debug_section(".debug_info"); }
  // A debug section's contents, decompressed, or nothing if that fails. `storage` takes any memory
  // that this needs.
  std::string_view debug_bytes(std::string_view name,
                               std::vector<std::shared_ptr<const void>>& storage) const;
};

}  // namespace ticktree::symbolizer
