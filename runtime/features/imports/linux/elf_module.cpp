#include "runtime/features/imports/linux/elf_module.h"

#include "runtime/arch/x86_64_jumps.h"

#include <dlfcn.h>

namespace ticktree::imports {

bool segments_hold(Span<Elf64_Phdr> segments, uintptr_t offset, uint32_t type, uint32_t flags) {
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == type && (segment.p_flags & flags) &&
        offset - segment.p_vaddr < segment.p_memsz)
      return true;
  }
  return false;
}

ElfModule::ElfModule(const dl_phdr_info& info)
    : path(info.dlpi_name),
      bias(info.dlpi_addr),
      segments{info.dlpi_phdr, info.dlpi_phnum},
      definitions(info) {
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_DYNAMIC)
      read_dynamic(reinterpret_cast<const Elf64_Dyn*>(bias + segment.p_vaddr));
  }
  size_t found = 0;
  for_each_slot([&](const Slot& slot) {
    const Text name = text_of(slot.name);
    if (found < sizeof hooks_ / sizeof *hooks_ &&
        (name == text_of("__cyg_profile_func_enter") || name == text_of("__fentry__")))
      hooks_[found++] = reinterpret_cast<uintptr_t>(slot.place);
  });
}

void ElfModule::read_dynamic(const Elf64_Dyn* entry) {
  for (; entry->d_tag != DT_NULL; ++entry) {
    const void* const address = address_in(*entry, bias);
    const auto tag = entry->d_tag;
    if (tag == DT_SYMTAB) symbols_ = static_cast<const Elf64_Sym*>(address);
    if (tag == DT_STRTAB) strings_ = static_cast<const char*>(address);
    if (tag == DT_RELA || tag == DT_JMPREL)
      relocations_[tag == DT_JMPREL].first = static_cast<const Elf64_Rela*>(address);
    if (tag == DT_RELASZ || tag == DT_PLTRELSZ)
      relocations_[tag == DT_PLTRELSZ].count = entry->d_un.d_val / sizeof(Elf64_Rela);
  }
}

ElfModule ElfModule::at(uintptr_t address) {
  struct Search {
    uintptr_t address;
    ElfModule found;
  } search = {address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* context) {
        Search& wanted = *static_cast<Search*>(context);
        if (!segments_hold({info->dlpi_phdr, info->dlpi_phnum}, wanted.address - info->dlpi_addr,
                           PT_LOAD, PF_R))
          return 0;
        wanted.found = ElfModule(*info);
        return 1;
      },
      &search);
  return search.found;
}

bool ElfModule::holds(uintptr_t address, uint32_t flags) const {
  return segments_hold(segments, address - bias, PT_LOAD, flags);
}

bool ElfModule::is_sealed(const void* place) const {
  // The loader leaves the last page alone, unless the segment fills it.
  const uintptr_t page_end = reinterpret_cast<uintptr_t>(place) | (arch::kPageBytes - 1);
  return segments_hold(segments, page_end - bias, PT_GNU_RELRO, PF_R);
}

Text ElfModule::file_name() const {
  const char* name = path;
  for (const char* at = path; *at; ++at) {
    if (*at == '/') name = at + 1;
  }
  return text_of(name);
}

bool ElfModule::is_hook_slot(uintptr_t address) const {
  for (const uintptr_t hook : hooks_) {
    if (hook && hook == address) return true;
  }
  return false;
}

bool ElfModule::is_instrumented(uintptr_t function) const {
  if (!has_hooks()) return false;
  Dl_info info;
  void* symbol = nullptr;
  // What an ifunc chose has no symbol to give its size.
  size_t size = 128;
  if (dladdr1(reinterpret_cast<void*>(function), &info, &symbol, RTLD_DL_SYMENT) && symbol)
    size = static_cast<const Elf64_Sym*>(symbol)->st_size;
  const auto* const code = reinterpret_cast<const uint8_t*>(function);
  for (size_t i = 1; i + 4 <= size && holds(function + i + 3, PF_X); ++i) {
    const uintptr_t target = displaced(code + i);
    if (is_hook_slot(target)) return true;
    if (code[i - 1] != 0xE8 || !holds(target, PF_X) || !holds(target + 5, PF_X)) continue;
    if (const uintptr_t slot = arch::jump_at(target).slot; slot && is_hook_slot(slot)) return true;
  }
  return false;
}

}  // namespace ticktree::imports
