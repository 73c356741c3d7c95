#include "symbolizer/objects/linkage.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <set>

#include "symbolizer/names/paths.h"
#include "symbolizer/objects/cursor.h"
#include "symbolizer/objects/elf.h"
#include "symbolizer/objects/open.h"
#include "symbolizer/objects/pe.h"

namespace ticktree::symbolizer {
namespace {

using Folders = std::vector<std::string>;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets it.
  return value != nullptr ? value : "";
}

void add_folders(std::string_view list, char separator, const Image& owner, Folders& folders) {
  while (!list.empty()) {
    std::string folder(list.substr(0, list.find(separator)));
    list.remove_prefix(std::min(folder.size() + 1, list.size()));
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(origin)) folder.replace(0, origin.size(), folder_of(owner.path));
    }
    folders.push_back(folder.empty() ? "." : folder);
  }
}

// The paths that glibc's cache lists for a name, of whatever machine.
void add_cached(std::string_view cache, std::string_view name, std::vector<std::string>& paths) {
  constexpr std::string_view kMagic = "glibc-ld.so.cache1.1";
  cache = Cursor(cache, cache.find(kMagic)).rest();  // An older table may come first.
  Cursor in(cache, kMagic.size());
  std::uint32_t count = in.u32();
  for (in.skip(24); count > 0 && !in.at_end(); --count) {
    const std::uint32_t key = in.skip(4).u32();
    const std::uint32_t path = in.u32();
    const std::uint64_t needed_cpu_features = in.skip(4).u64();
    if (needed_cpu_features == 0 && string_at(cache, key) == name) {
      paths.emplace_back(string_at(cache, path));
    }
  }
}

// A file whose needed libraries are still to be looked up.
struct Pending {
  std::shared_ptr<const Image> image;
  Folders rpath;  // The RPATH that it inherits from the files that loaded it.
};

struct Needs {
  std::vector<std::string_view> names;
  Folders folders;
};

Needs needs_of(Pending& file, const Image& program) {
  Needs needs;
  if (program.format == Image::Format::kPe) {
    needs.names = pe::needed_libraries(*file.image);
    needs.folders = {folder_of(program.path), std::string(environment("SystemRoot")) + "/System32"};
    const std::string_view path = environment("PATH");
    add_folders(path, has_drive(path) ? ';' : ':', program, needs.folders);
    return needs;
  }
  const elf::Dynamic dynamic = elf::read_dynamic(*file.image);
  needs.names = dynamic.needed;
  if (dynamic.runpath.empty()) {
    add_folders(dynamic.rpath, ':', *file.image, needs.folders);
    needs.folders.insert(needs.folders.end(), file.rpath.begin(), file.rpath.end());
    file.rpath = needs.folders;
  }
  if (!program.file.changes_identity) {
    add_folders(environment("LD_LIBRARY_PATH"), ':', program, needs.folders);
  }
  add_folders(dynamic.runpath, ':', *file.image, needs.folders);
  return needs;
}

std::shared_ptr<const Image> find_library(std::string_view name, const Folders& folders,
                                          std::string_view cache, const Image& program) {
  std::vector<std::string> paths;
  if (name.find('/') != std::string_view::npos) {
    paths.emplace_back(name);
  } else {
    for (const std::string& folder : folders) paths.push_back(resolve(folder, name));
    add_cached(cache, name, paths);
    for (const char* folder : {"/lib64", "/usr/lib64", "/lib", "/usr/lib"}) {
      paths.push_back(resolve(folder, name));
    }
  }
  for (const std::string& path : paths) {
    auto image = open_image(path);
    if (image && image->machine == program.machine && image->word_size == program.word_size) {
      return image;
    }
  }
  return nullptr;
}

}  // namespace

std::string_view machine_name(Machine machine) {
  switch (machine) {
    case Machine::kX86:
      return "x86";
    case Machine::kX86_64:
      return "x86-64";
    case Machine::kArm:
      return "arm";
    case Machine::kAarch64:
      return "aarch64";
    case Machine::kRiscv:
      return "riscv";
    case Machine::kUnknown:
      break;
  }
  return "unknown";
}

Linkage::Linkage(const std::string& path) {
  const MappedFile file = map_file(path);
  is_set_uid_ = file.changes_identity;
  image_ = parse_image(file, real_path(path));  // $ORIGIN is the folder of a link's target.
  if (!file.error.empty()) {
    kind_ = file.exists ? FileKind::kUnreadable : FileKind::kMissing;
  } else if (image_ && image_->format == Image::Format::kElf) {
    kind_ = FileKind::kElf;
    interpreter_ = elf::read_dynamic(*image_).interpreter;
  } else if (image_) {
    kind_ = FileKind::kPe;
  } else if (file.bytes.starts_with("#!")) {
    kind_ = FileKind::kScript;
    constexpr std::size_t kMaxLine = 256;
    std::string_view line = file.bytes.substr(2, kMaxLine);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    interpreter_ = line.substr(0, line.find_first_of(" \t\r\n"));
  }
}

Machine Linkage::machine() const {
  if (!image_) return Machine::kUnknown;
  switch (image_->machine) {  // ELF's numbers, each with PE's.
    case 3:
    case 0x14c:
      return Machine::kX86;
    case 62:
    case 0x8664:
      return Machine::kX86_64;
    case 40:
    case 0x1c4:
      return Machine::kArm;
    case 183:
    case 0xaa64:
      return Machine::kAarch64;
    case 243:
    case 0x5064:
      return Machine::kRiscv;
    default:
      return Machine::kUnknown;
  }
}

bool Linkage::is_static() const {
  return kind_ == FileKind::kElf && interpreter_.empty() &&
         elf::read_dynamic(*image_).needed.empty();
}

bool Linkage::imports(std::string_view symbol) const {
  if (!image_) return false;
  return kind_ == FileKind::kElf ? elf::imports(*image_, symbol) : pe::imports(*image_, symbol);
}

bool Linkage::defines(std::string_view symbol) const {
  if (!image_) return false;
  return kind_ == FileKind::kElf ? elf::defines(*image_, symbol) : pe::defines(*image_, symbol);
}

bool Linkage::has_symbol_table() const { return image_ && image_->has_symbol_table; }

std::vector<Library> Linkage::libraries() const {
  std::vector<Library> libraries;
  if (!image_) return libraries;
  const MappedFile cache = map_file("/etc/ld.so.cache");
  std::set<std::string> seen;
  for (std::deque<Pending> queue{{image_}}; !queue.empty(); queue.pop_front()) {
    const Needs needs = needs_of(queue.front(), *image_);
    for (const std::string_view name : needs.names) {
      if (!seen.emplace(name).second) continue;
      auto image = find_library(name, needs.folders, cache.bytes, *image_);
      libraries.push_back({std::string(name), image ? image->path : ""});
      if (image) queue.push_back({std::move(image), queue.front().rpath});
    }
  }
  return libraries;
}

}  // namespace ticktree::symbolizer
