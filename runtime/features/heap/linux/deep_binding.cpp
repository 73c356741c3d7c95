#include "runtime/features/heap/linux/deep_binding.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include "runtime/features/heap/pages.h"
#include "runtime/os/linux/syscall.h"

namespace ticktree::heap {
namespace {

// Of two that are one function in libc, the first takes both: so the less demanding comes first.
constexpr const char* kFamily[] = {
    "malloc",         "calloc", "realloc", "free",         "memalign",   "aligned_alloc",
    "posix_memalign", "valloc", "pvalloc", "reallocarray", "free_sized", "free_aligned_sized"};
constexpr size_t kFamilySize = sizeof kFamily / sizeof *kFamily;

// A symbol whose value is exactly this address, or null.
ElfW(Sym) * symbol_at(void* function) {
  Dl_info info = {};
  void* symbol = nullptr;
  return function && dladdr1(function, &info, &symbol, RTLD_DL_SYMENT) && info.dli_saddr == function
             ? static_cast<ElfW(Sym)*>(symbol)
             : nullptr;
}

struct Segment : Range {
  int protection;
};

// From the start of its first page. Empty if the address is in no module.
Segment segment_around(uintptr_t address) {
  Segment found = {{address, 0}, 0};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* argument) -> int {
        Segment& wanted = *static_cast<Segment*>(argument);
        for (size_t i = 0; i < info->dlpi_phnum; ++i) {
          const auto& header = info->dlpi_phdr[i];
          const uintptr_t start = info->dlpi_addr + header.p_vaddr;
          if (header.p_type != PT_LOAD || wanted.start - start >= header.p_memsz) continue;
          wanted = {{start & ~(page_bytes() - 1), start + header.p_memsz},
                    PROT_READ | (header.p_flags & PF_W ? PROT_WRITE : 0) |
                        (header.p_flags & PF_X ? PROT_EXEC : 0)};
          return 1;
        }
        return 0;
      },
      &found);
  return found;
}

}  // namespace

void redirect_libc_symbols() {
  Dl_info own = {};
  dladdr(kFamily, &own);
  void* const own_library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!own_library) return;
  void* originals[kFamilySize];
  for (size_t i = 0; i < kFamilySize; ++i) originals[i] = dlsym(RTLD_NEXT, kFamily[i]);
  const Segment table = segment_around(reinterpret_cast<uintptr_t>(symbol_at(originals[0])));
  const auto protect = [&table](int more) {
    return os::system_call(SYS_mprotect, table.start, table.end - table.start,
                           table.protection | more) == 0;
  };
  if (!table.end || !protect(PROT_WRITE)) return;
  for (size_t i = 0; i < kFamilySize; ++i) {
    const auto ours = reinterpret_cast<uintptr_t>(dlsym(own_library, kFamily[i]));
    const uintptr_t distance = ours - reinterpret_cast<uintptr_t>(originals[i]);
    // One alias after another, such as __libc_free, until none is left.
    for (ElfW(Sym) * symbol; ours && distance && (symbol = symbol_at(originals[i])) &&
                             table.holds(reinterpret_cast<uintptr_t>(symbol));)
      symbol->st_value += distance;
  }
  protect(0);
}

}  // namespace ticktree::heap
