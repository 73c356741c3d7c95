#include "symbolizer/objects/pe.h"

#include <charconv>
#include <unordered_map>

#include "symbolizer/objects/cursor.h"

namespace ticktree::symbolizer::pe {
namespace {

constexpr std::uint16_t kI386 = 0x14c, kAmd64 = 0x8664, kMagic64 = 0x20b;
constexpr std::uint64_t kExports = 0, kImports = 1, kExceptions = 3, kDebug = 6;
constexpr std::uint32_t kExecutable = 0x2000'0000, kCodeView = 2;
constexpr unsigned kExternal = 2, kStatic = 3, kFile = 103, kFunctionType = 0x20;
constexpr std::uint64_t kSymbolBytes = 18;
constexpr unsigned kChained = 0x4;
constexpr int kMaxChain = 32;
constexpr std::size_t kMaxSections = 1024, kMaxLibraries = 4096;

struct Header {
  std::uint16_t machine = 0;
  std::string_view optional, sections, symbols, strings;
};

Header read_header(std::string_view bytes) {
  Header header;
  Cursor in(bytes, Cursor(bytes, 0x3c).u32());
  if (!bytes.starts_with("MZ") || in.u32() != 0x4550) return header;
  header.machine = in.u16();
  const std::uint64_t sections = in.u16();
  const std::uint32_t symbols_at = in.skip(4).u32();
  const std::uint64_t symbols = in.u32();
  const std::uint16_t optional_size = in.u16();
  header.optional = in.skip(2).take(optional_size);
  header.sections = in.take(sections * 40);
  if (symbols_at != 0) {
    Cursor table(bytes, symbols_at);
    header.symbols = table.take(symbols * kSymbolBytes);
    header.strings = table.rest();
  }
  return header;
}

std::string_view padded_name(std::string_view field) { return field.substr(0, field.find('\0')); }

const Section* section_at(const Image& image, std::uint64_t address) {
  for (const Section& section : image.sections) {
    if (address - section.address < section.size) return &section;
  }
  return nullptr;
}

// From `address` to the end of its section.
std::string_view bytes_at(const Image& image, std::uint64_t address) {
  const Section* section = section_at(image, address);
  if (section == nullptr) return {};
  return Cursor(section->bytes, address - section->address).rest();
}

Range directory(const Image& image, std::uint64_t index) {
  Cursor in(read_header(image.file.bytes).optional, image.word_size == 8 ? 108 : 92);
  if (index >= in.u32()) return {};
  const std::uint64_t address = in.skip(index * 8).u32();
  return {address, address + in.u32()};
}

std::string_view directory_bytes(const Image& image, std::uint64_t index) {
  const Range range = directory(image, index);
  return bytes_at(image, range.begin).substr(0, range.end - range.begin);
}

void read_codeview(Image& image) {
  for (Cursor in(directory_bytes(image, kDebug)); !in.at_end();) {
    const std::uint32_t type = in.skip(12).u32();
    const std::uint32_t size = in.u32();
    Cursor record(slice(image.file.bytes, in.skip(4).u32(), size));
    if (type != kCodeView || record.take(4) != "RSDS") continue;
    image.build_id = record.take(20);
    image.pdb_path = string_at(record.rest(), 0);
  }
}

void add_if_code(const Image& image, Symbol symbol, std::vector<Symbol>& symbols) {
  const Section* section = section_at(image, symbol.address);
  if (section == nullptr || !section->is_code || symbol.name.empty()) return;
  symbol.size = section->address + section->size - symbol.address;
  symbol.size_is_bound = true;
  symbols.push_back(symbol);
}

void add_coff_symbols(const Image& image, std::vector<Symbol>& symbols) {
  const Header header = read_header(image.file.bytes);
  const auto name_in = [&](std::string_view field) {
    Cursor in(field);
    return in.u32() == 0 ? string_at(header.strings, in.u32()) : padded_name(field);
  };
  std::unordered_map<std::string_view, std::uint32_t> files_seen;
  std::string_view file;
  std::uint32_t file_repeat = 0;
  for (Cursor in(header.symbols); !in.at_end();) {
    Symbol symbol;
    symbol.name = name_in(in.take(8));
    const std::uint32_t offset = in.u32();
    const std::size_t section = in.u16();
    const unsigned type = in.u16();
    const unsigned storage = in.u8();
    const std::string_view auxiliary = in.take(in.u8() * kSymbolBytes);
    if (storage == kFile) {
      file = name_in(auxiliary);
      file_repeat = files_seen[file]++;
    }
    if (type != kFunctionType || (storage != kExternal && storage != kStatic)) continue;
    if (section == 0 || section > image.sections.size()) continue;
    symbol.address = image.sections[section - 1].address + offset;
    if (image.machine == kI386 && symbol.name.starts_with('_')) {
      symbol.name = symbol.name.substr(1, symbol.name.find('@') - 1);
    }
    if (storage == kStatic) {
      symbol.binding = Binding::kLocal;
      symbol.file = file;
      symbol.file_repeat = file_repeat;
    }
    add_if_code(image, symbol, symbols);
  }
}

// Exports may be reached through the `jmp` that incremental linking puts before a function.
void add_exports(const Image& image, std::vector<Symbol>& symbols) {
  Cursor in(directory_bytes(image, kExports), 24);
  const std::uint32_t count = in.u32();
  const std::string_view addresses = bytes_at(image, in.u32());
  Cursor names(bytes_at(image, in.u32()));
  Cursor ordinals(bytes_at(image, in.u32()));
  for (std::uint32_t i = 0; i < count && !names.at_end(); ++i) {
    Symbol symbol;
    symbol.name = string_at(bytes_at(image, names.u32()), 0);
    symbol.address = Cursor(addresses, std::uint64_t{ordinals.u16()} * 4).u32();
    Cursor code(bytes_at(image, symbol.address));
    constexpr std::uint8_t kJump = 0xe9;
    if (code.u8() == kJump) {
      const std::uint32_t distance = code.u32();
      // A lone jump is a tail call, but incremental linking's jumps stand next to each other.
      if (code.u8() == kJump || Cursor(bytes_at(image, symbol.address - 5)).u8() == kJump) {
        symbol.address = static_cast<std::uint32_t>(symbol.address + 5 + distance);
      }
    }
    add_if_code(image, symbol, symbols);
  }
}

// Calls `visit(library, lookup table)`.
template <typename Visit>
void for_each_import(const Image& image, Visit visit) {
  Cursor in(bytes_at(image, directory(image, kImports).begin));
  for (std::size_t i = 0; i < kMaxLibraries; ++i) {
    const std::uint32_t lookup = in.u32();
    const std::uint32_t name = in.skip(8).u32();
    const std::uint32_t addresses = in.u32();
    if (name == 0) return;
    visit(string_at(bytes_at(image, name), 0), bytes_at(image, lookup != 0 ? lookup : addresses));
  }
}

}  // namespace

bool parse(Image& image) {
  const Header header = read_header(image.file.bytes);
  if (header.sections.empty()) return false;
  image.format = Image::Format::kPe;
  image.machine = header.machine;
  image.word_size = Cursor(header.optional).u16() == kMagic64 ? 8 : 4;
  image.image_base = Cursor(header.optional, 32 - image.word_size).number(image.word_size);
  image.has_symbol_table = !header.symbols.empty();
  for (Cursor in(header.sections); !in.at_end() && image.sections.size() < kMaxSections;) {
    Section section;
    section.name = padded_name(in.take(8));
    if (section.name.starts_with('/')) {
      std::uint64_t offset = 0;
      std::from_chars(section.name.data() + 1, section.name.data() + section.name.size(), offset);
      section.name = string_at(header.strings, offset);
    }
    section.size = in.u32();
    section.address = in.u32();
    const std::uint64_t stored = in.u32();
    section.bytes = slice(image.file.bytes, in.u32(), std::min(stored, section.size));
    section.is_code = (in.skip(12).u32() & kExecutable) != 0;
    image.sections.push_back(section);
  }
  read_codeview(image);
  return true;
}

void add_function_symbols(const Image& image, std::vector<Symbol>& symbols) {
  if (image.has_symbol_table) {
    add_coff_symbols(image, symbols);
  } else {
    add_exports(image, symbols);
  }
}

std::vector<Fragment> read_fragments(const Image& image) {
  std::vector<Fragment> fragments;
  if (image.format != Image::Format::kPe || image.machine != kAmd64) return fragments;
  for (Cursor in(directory_bytes(image, kExceptions)); !in.at_end();) {
    Fragment fragment;
    fragment.entry = fragment.range.begin = in.u32();
    fragment.range.end = in.u32();
    std::uint32_t unwind = in.u32();
    for (int i = 0; i < kMaxChain; ++i) {
      // An odd address points straight at the parent's entry.
      Cursor parent(bytes_at(image, unwind & ~1U));
      if (unwind % 2 == 0) {
        if ((parent.u8() >> 3U & kChained) == 0) break;
        const std::uint64_t codes = parent.skip(1).u8();
        parent.skip(1 + (codes + codes % 2) * 2);
      }
      const std::uint32_t entry = parent.u32();
      unwind = parent.skip(4).u32();
      if (!parent.ok()) break;
      fragment.entry = entry;
    }
    if (fragment.range.begin < fragment.range.end) fragments.push_back(fragment);
  }
  return fragments;
}

std::vector<std::string_view> needed_libraries(const Image& image) {
  std::vector<std::string_view> names;
  for_each_import(image, [&](std::string_view name, std::string_view) { names.push_back(name); });
  return names;
}

bool imports(const Image& image, std::string_view name) {
  bool found = false;
  for_each_import(image, [&](std::string_view, std::string_view table) {
    Cursor in(table);
    while (const std::uint64_t entry = in.number(image.word_size)) {
      found = found || string_at(bytes_at(image, entry), 2) == name;
    }
  });
  return found;
}

bool defines(const Image& image, std::string_view name) {
  std::vector<Symbol> symbols;
  add_coff_symbols(image, symbols);
  add_exports(image, symbols);
  // The stub through which an import is called has the import's name.
  return !imports(image, name) &&
         std::any_of(symbols.begin(), symbols.end(),
                     [&](const Symbol& symbol) { return symbol.name == name; });
}

}  // namespace ticktree::symbolizer::pe
