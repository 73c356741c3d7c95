// Which ELF module holds an address, and which file that came from.
#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include "runtime/os/linux/auxiliary_vector.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"
#include "runtime/os/text.h"
#include "trace/format/checksum.h"

namespace ticktree::os {
namespace {

using Header = ElfW(Ehdr);
using Segment = ElfW(Phdr);

extern "C" TICKTREE_HIDDEN const Header __ehdr_start;  // NOLINT(bugprone-reserved-identifier)

struct Image {
  const Segment* segments;
  size_t count;
  uintptr_t bias;
  const char* name;
};

const Segment* segments_of(const Header* header) {
  return reinterpret_cast<const Segment*>(reinterpret_cast<uintptr_t>(header) + header->e_phoff);
}

void find_build_id(const Segment& segment, LoadedModule& module) {
  const size_t alignment = segment.p_align == 8 ? 8 : 4;
  const auto aligned = [alignment](uintptr_t at) {
    return (at + alignment - 1) & ~(alignment - 1);
  };
  const uintptr_t end = module.bias + segment.p_vaddr + segment.p_memsz;
  for (uintptr_t at = module.bias + segment.p_vaddr; at + sizeof(ElfW(Nhdr)) <= end;) {
    const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(at);
    const uintptr_t value = aligned(at + sizeof *note + note->n_namesz);
    at = aligned(value + note->n_descsz);
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && value + note->n_descsz <= end &&
        text_of(reinterpret_cast<const char*>(note + 1), 4) == text_of("GNU")) {
      module.build_id = reinterpret_cast<const uint8_t*>(value);
      module.build_id_size = note->n_descsz;
    }
  }
}

bool read_image(const Image& image, uintptr_t address, LoadedModule& module) {
  module = {UINTPTR_MAX, 0, image.bias, 0, nullptr, 0, nullptr, image.name, false};
  const Segment* const end = image.segments + image.count;
  for (const Segment* segment = image.segments; segment != end; ++segment) {
    const uintptr_t start = image.bias + segment->p_vaddr;
    if (segment->p_type == PT_GNU_EH_FRAME) module.unwind_table = reinterpret_cast<void*>(start);
    if (segment->p_type != PT_LOAD) continue;
    if (start < module.start) module.start = start;
    if (start + segment->p_memsz > module.end) module.end = start + segment->p_memsz;
  }
  if (address < module.start || address >= module.end) return false;
  for (const Segment* segment = image.segments; segment != end; ++segment) {
    if (segment->p_type == PT_NOTE) find_build_id(*segment, module);
  }
  const Text name = text_of(image.name);
  const uint64_t identity =
      module.start ^ (module.build_id ? format::checksum(module.build_id, module.build_id_size)
                                      : format::checksum(name.data, name.size) + module.end);
  module.fingerprint = static_cast<uint32_t>(identity ^ identity >> 32) | 1;
  return true;
}

Image program_image() {
  Image image = {reinterpret_cast<const Segment*>(auxiliary_value(AT_PHDR)),
                 auxiliary_value(AT_PHNUM), 0, ""};
  const auto address = reinterpret_cast<uintptr_t>(image.segments);
  for (size_t i = 0; i < image.count; ++i) {
    const Segment& segment = image.segments[i];
    // A static program has no PT_PHDR, but then we are part of it and know its header.
    if (segment.p_type == PT_LOAD && segment.p_offset == 0 &&
        image.segments == segments_of(&__ehdr_start))
      image.bias = reinterpret_cast<uintptr_t>(&__ehdr_start) - segment.p_vaddr;
    if (segment.p_type == PT_PHDR) image.bias = address - segment.p_vaddr;
  }
  return image;
}

#ifdef DLFO_STRUCT_HAS_EH_DBASE  // glibc 2.35 and later.
// Takes no lock, so it is safe in a signal handler and after a fork.
bool find_library(uintptr_t address, LoadedModule& module, bool classify) {
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return false;
  const link_map* map = found.dlfo_link_map;
  const auto* header = static_cast<const Header*>(found.dlfo_map_start);
  if (!starts_with({reinterpret_cast<const char*>(header), SELFMAG}, {ELFMAG, SELFMAG}))
    return false;
  if (!read_image({segments_of(header), header->e_phnum, map->l_addr, map->l_name}, address,
                  module))
    return false;
  // dlopen appends, so whatever is listed before the loader itself was there from the start.
  const uintptr_t loader = classify ? auxiliary_value(AT_BASE) : 0;
  for (const link_map* listed = _r_debug.r_map; loader && listed; listed = listed->l_next) {
    module.is_permanent |= listed == map;
    if (listed->l_addr == loader) break;
  }
  return true;
}
#else
#ifdef __GLIBC__
constexpr bool kCanUnload = true;
#else
constexpr bool kCanUnload = false;  // musl's dlclose does nothing.
#endif

bool find_library(uintptr_t address, LoadedModule& module, bool /*classify*/) {
  struct Search {
    uintptr_t address;
    LoadedModule& module;
    bool past_loader;
  } search = {address, module, !auxiliary_value(AT_BASE)};
  return dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* argument) -> int {
        auto& wanted = *static_cast<Search*>(argument);
        const bool found =
            read_image({info->dlpi_phdr, info->dlpi_phnum, info->dlpi_addr, info->dlpi_name},
                       wanted.address, wanted.module);
        wanted.module.is_permanent = !kCanUnload || !wanted.past_loader;
        wanted.past_loader |= info->dlpi_addr == auxiliary_value(AT_BASE);
        return found;
      },
      &search);
}
#endif

// The loader's name may be relative to a folder that the program has left. The kernel's is not.
bool path_in_line(Text line, uintptr_t address, ModuleFile& file) {
  uintptr_t bounds[2] = {};
  size_t at = 0;
  for (uintptr_t& bound : bounds) {
    for (; at < line.size && line.data[at] != '-' && line.data[at] != ' '; ++at)
      bound =
          bound * 16 + static_cast<uintptr_t>((line.data[at] & 15) + (line.data[at] > '9' ? 9 : 0));
    ++at;
  }
  while (at < line.size && line.data[at] != '/') ++at;
  if (address < bounds[0] || address >= bounds[1] || at >= line.size) return false;
  const Text deleted = text_of(" (deleted)");
  if (ends_with(line, deleted)) line.size -= deleted.size;
  TextBuilder(file.path) << Text{line.data + at, line.size - at};
  return true;
}

bool find_mapped_path(uintptr_t address, ModuleFile& file) {
  const long maps = open_file("/proc/self/maps", O_RDONLY);
  if (maps < 0) return false;
  char piece[1024];
  char line[kMaxPath + 128];
  size_t length = 0;
  bool found = false;
  for (long size; !found && (size = system_call(SYS_read, maps, piece, sizeof piece)) > 0;) {
    for (long i = 0; i < size && !found; ++i) {
      if (piece[i] == '\n') {
        found = path_in_line({line, length}, address, file);
        length = 0;
      } else if (length < sizeof line) {
        line[length++] = piece[i];
      }
    }
  }
  system_call(SYS_close, maps);
  return found;
}

void find_path(const LoadedModule& module, ModuleFile& file) {
  if (is_absolute(module.loader_name)) {
    TextBuilder(file.path) << module.loader_name;
  } else if (find_mapped_path(module.start, file)) {
    return;
  } else if (module.loader_name[0]) {
    const size_t size = read_current_folder(file.path, kMaxPath);
    TextBuilder(file.path + size, kMaxPath - size) << "/" << module.loader_name;
  } else {
    const long size =
        system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", file.path, kMaxPath - 1);
    if (size > 0) {
      file.path[size] = 0;
    } else {
      TextBuilder(file.path) << reinterpret_cast<const char*>(auxiliary_value(AT_EXECFN));
    }
  }
}

}  // namespace

bool find_module(uintptr_t address, LoadedModule& module) {
  if (!read_image(program_image(), address, module)) return find_library(address, module, true);
  module.is_permanent = true;
  return true;
}

uint32_t fingerprint_at(uintptr_t address) {
  LoadedModule module;
  return find_library(address, module, false) ? module.fingerprint : 0;
}

void describe_module(const LoadedModule& module, ModuleFile& file) {
  find_path(module, file);
  struct stat status;
  const bool known = system_call(SYS_newfstatat, AT_FDCWD, file.path, &status, 0) == 0;
  file.size = known ? static_cast<uint64_t>(status.st_size) : 0;
  file.modified_ns =
      known ? static_cast<uint64_t>(status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec)
            : 0;
}

}  // namespace ticktree::os
