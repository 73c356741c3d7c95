#include "symbolizer/objects/elf.h"

#include <unordered_map>

#include "symbolizer/objects/cursor.h"

namespace ticktree::symbolizer::elf {
namespace {

// <elf.h> is not on every host.
constexpr std::uint32_t kSymtab = 2, kNote = 7, kNoBits = 8, kDynsym = 11;
constexpr std::uint64_t kExecutable = 0x4, kCompressed = 0x800;
constexpr std::uint32_t kLoadSegment = 1, kDynamicSegment = 2, kInterpreter = 3, kNoteSegment = 4;
constexpr unsigned kFunction = 2, kFile = 4, kIndirectFunction = 10;
constexpr unsigned kLocal = 0, kWeak = 2;
constexpr std::uint64_t kNeeded = 1, kStrtab = 5, kSoname = 14, kRpath = 15, kRunpath = 29;
constexpr std::uint32_t kBuildIdNote = 3, kExtendedIndex = 0xffff;
constexpr std::uint64_t kPltEntryBytes = 16;

struct Header {
  std::uint64_t segments_at, sections_at, segment_size, segments, section_size, sections, names;
};

Header read_header(const Image& image) {
  Cursor in(image.file.bytes, 24 + image.word_size);
  Header header{};
  header.segments_at = in.number(image.word_size);
  header.sections_at = in.number(image.word_size);
  header.segment_size = in.skip(6).u16();
  header.segments = in.u16();
  header.section_size = in.u16();
  header.sections = in.u16();
  header.names = in.u16();
  return header;
}

struct Segment {
  std::uint32_t type;
  std::uint64_t address;
  std::string_view bytes;
};

std::vector<Segment> read_segments(const Image& image) {
  const Header header = read_header(image);
  const unsigned word = image.word_size;
  std::vector<Segment> segments;
  Cursor table(image.file.bytes, header.segments_at);
  for (std::uint64_t i = 0; i < header.segments; ++i) {
    Cursor in(table.take(header.segment_size));
    const auto type = static_cast<std::uint32_t>(in.number(word));
    const std::uint64_t offset = in.number(word);
    const std::uint64_t address = in.number(word);
    const std::uint64_t size = in.skip(word).number(word);
    if (!in.ok()) break;
    segments.push_back({type, address, slice(image.file.bytes, offset, size)});
  }
  return segments;
}

void read_sections(Image& image) {
  Header header = read_header(image);
  if (header.sections_at == 0) return;
  const unsigned word = image.word_size;
  std::vector<std::uint32_t> name_offsets;
  Cursor table(image.file.bytes, header.sections_at);
  for (std::uint64_t i = 0; i == 0 || i < header.sections; ++i) {
    Cursor in(table.take(header.section_size));
    Section section;
    const std::uint32_t name = in.u32();
    section.type = in.u32();
    const std::uint64_t flags = in.number(word);
    section.address = in.number(word);
    const std::uint64_t offset = in.number(word);
    section.size = in.number(word);
    section.link = in.u32();
    if (!in.ok()) break;
    if (i == 0) {  // Holds the counts that do not fit the header.
      if (header.sections == 0) header.sections = section.size;
      if (header.names == kExtendedIndex) header.names = section.link;
    } else if (section.type != kNoBits) {
      section.bytes = slice(image.file.bytes, offset, section.size);
    }
    section.is_code = (flags & kExecutable) != 0;
    section.is_compressed = (flags & kCompressed) != 0;
    if (section.type == kSymtab && !section.bytes.empty()) image.has_symbol_table = true;
    name_offsets.push_back(name);
    image.sections.push_back(section);
  }
  if (header.names >= image.sections.size()) return;
  for (std::size_t i = 0; i < image.sections.size(); ++i) {
    image.sections[i].name = string_at(image.sections[header.names].bytes, name_offsets[i]);
  }
}

std::string_view find_build_id(std::string_view notes) {
  for (Cursor in(notes); !in.at_end();) {
    const std::uint32_t name_size = in.u32();
    const std::uint32_t size = in.u32();
    const std::uint32_t type = in.u32();
    const std::string_view name = in.take(name_size);
    const std::string_view contents = in.skip((0U - name_size) % 4).take(size);
    if (type == kBuildIdNote && string_at(name, 0) == "GNU") return contents;
    in.skip((0U - size) % 4);
  }
  return {};
}

struct Entry {
  std::string_view strings;
  std::uint32_t name_offset;
  std::uint64_t value, size;
  unsigned type, binding, visibility, section;

  std::string_view name() const { return string_at(strings, name_offset); }
};

template <typename Visit>
void for_each_entry(const Image& image, std::uint32_t table_type, Visit visit) {
  const auto table = std::find_if(image.sections.begin(), image.sections.end(),
                                  [&](const Section& each) { return each.type == table_type; });
  if (table == image.sections.end() || table->link >= image.sections.size()) return;
  Entry entry{image.sections[table->link].bytes};
  for (Cursor in(table->bytes); !in.at_end();) {
    entry.name_offset = in.u32();
    if (image.word_size == 4) {
      entry.value = in.u32();
      entry.size = in.u32();
    }
    const unsigned info = in.u8();
    entry.type = info & 0xf;
    entry.binding = info >> 4;
    entry.visibility = in.u8() & 3U;
    entry.section = in.u16();
    if (image.word_size == 8) {
      entry.value = in.u64();
      entry.size = in.u64();
    }
    if (in.ok()) visit(entry);
  }
}

std::string_view without_version(std::string_view name) { return name.substr(0, name.find('@')); }

bool has_entry(const Image& image, std::uint32_t table, std::string_view name, bool defined) {
  bool found = false;
  for_each_entry(image, table, [&](const Entry& entry) {
    if (found || (entry.section != 0) != defined || entry.type == kFile) return;
    found = slice(entry.strings, entry.name_offset, name.size()) == name &&
            without_version(entry.name()) == name;
  });
  return found;
}

}  // namespace

bool parse(Image& image) {
  const std::string_view bytes = image.file.bytes;
  if (bytes.size() < 52 || !bytes.starts_with("\177ELF")) return false;
  if ((bytes[4] != 1 && bytes[4] != 2) || bytes[5] != 1) return false;
  image.format = Image::Format::kElf;
  image.word_size = bytes[4] == 1 ? 4 : 8;
  image.machine = Cursor(bytes, 18).u16();
  read_sections(image);
  for (const Section& section : image.sections) {
    if (image.build_id.empty() && section.type == kNote) {
      image.build_id = find_build_id(section.bytes);
    }
  }
  for (const Segment& segment : read_segments(image)) {
    if (image.build_id.empty() && segment.type == kNoteSegment) {
      image.build_id = find_build_id(segment.bytes);
    }
  }
  return true;
}

void add_function_symbols(const Image& image, std::vector<Symbol>& symbols) {
  std::unordered_map<std::string_view, std::uint32_t> files_seen;
  std::string_view file;
  std::uint32_t file_repeat = 0;
  const auto add = [&](const Entry& entry) {
    if (entry.type == kFile) {
      file = entry.name();
      file_repeat = files_seen[file]++;
    }
    if ((entry.type != kFunction && entry.type != kIndirectFunction) || entry.value == 0) return;
    Symbol symbol{entry.value, entry.size, without_version(entry.name())};
    if (symbol.name.empty()) return;
    if (entry.section == 0) {
      // In a non-PIE executable, a library function's address is that of its PLT entry.
      symbol.size = kPltEntryBytes;
      symbol.size_is_bound = true;
    } else if (entry.size == 0 && entry.section < image.sections.size()) {
      const Section& section = image.sections[entry.section];
      if (entry.value - section.address >= section.size) return;
      symbol.size = section.size - (entry.value - section.address);
      symbol.size_is_bound = true;
    }
    // "cfree@GLIBC_2.2.5", with one "@", is an old name kept for old programs.
    const std::string_view version = entry.name().substr(symbol.name.size());
    const bool is_retired = !version.empty() && !version.starts_with("@@");
    if (entry.binding == kWeak || is_retired) symbol.binding = Binding::kWeak;
    // Linkers make hidden symbols local. GNU ld lists those under a file with no name.
    if (entry.binding == kLocal && entry.visibility == 0 && (!file.empty() || files_seen.empty())) {
      symbol.binding = Binding::kLocal;
      symbol.file = file;
      symbol.file_repeat = file_repeat;
    }
    symbols.push_back(symbol);
  };
  for_each_entry(image, kSymtab, add);
  for_each_entry(image, kDynsym, [&](const Entry& entry) {
    if (!image.has_symbol_table || entry.section == 0) add(entry);
  });
}

Dynamic read_dynamic(const Image& image) {
  Dynamic dynamic;
  const std::vector<Segment> segments = read_segments(image);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> entries;
  for (const Segment& segment : segments) {
    if (segment.type == kInterpreter) dynamic.interpreter = string_at(segment.bytes, 0);
    if (segment.type != kDynamicSegment || !entries.empty()) continue;
    Cursor in(segment.bytes);
    while (const std::uint64_t tag = in.number(image.word_size)) {
      entries.emplace_back(tag, in.number(image.word_size));
    }
  }
  const auto table = std::find_if(entries.begin(), entries.end(),
                                  [](const auto& entry) { return entry.first == kStrtab; });
  if (table == entries.end()) return dynamic;
  std::string_view strings;
  for (const Segment& segment : segments) {
    if (segment.type == kLoadSegment && table->second - segment.address < segment.bytes.size()) {
      strings = segment.bytes.substr(table->second - segment.address);
    }
  }
  for (const auto& [tag, value] : entries) {
    if (tag == kNeeded) dynamic.needed.push_back(string_at(strings, value));
    if (tag == kSoname) dynamic.soname = string_at(strings, value);
    if (tag == kRpath) dynamic.rpath = string_at(strings, value);
    if (tag == kRunpath) dynamic.runpath = string_at(strings, value);
  }
  return dynamic;
}

bool imports(const Image& image, std::string_view name) {
  return has_entry(image, kDynsym, name, false);
}

bool defines(const Image& image, std::string_view name) {
  return has_entry(image, kDynsym, name, true) || has_entry(image, kSymtab, name, true);
}

}  // namespace ticktree::symbolizer::elf
