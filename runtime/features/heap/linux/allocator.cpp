#include "runtime/features/heap/linux/allocator.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>

#include "runtime/features/heap/linux/operator_table.h"
#include "trace/format/recording_options.h"

// The core looks for this.
TICKTREE_EXPORT void ticktree_heap_library_() {}

namespace ticktree::heap {
namespace {

constexpr size_t kOwnHeader = 16;
constexpr size_t kMostCleared = 128U << 10;  // Larger blocks mostly come straight from the kernel.
constexpr const char* kSanitizerSymbols[] = {"__asan_init", "__tsan_init", "__msan_init",
                                             "__hwasan_init", "__lsan_init"};
constexpr const char* kStandardLibraries[] = {"libstdc++.so.6", "libc++.so.1"};

alignas(kOwnHeader) char own_memory[64U << 10];
size_t own_used;

template <typename Function>
void find_next(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

template <typename Pointer>
const void* module_of(Pointer address) {
  Dl_info info = {};
  return address && dladdr(reinterpret_cast<const void*>(address), &info) ? info.dli_fbase
                                                                          : nullptr;
}

// A program that takes a function's address lists its own stub for it, which leads here too.
bool is_replaced(const char* name) {
  Dl_info info = {};
  void* symbol = nullptr;
  return dladdr1(dlsym(RTLD_DEFAULT, name), &info, &symbol, RTLD_DL_SYMENT) && symbol &&
         info.dli_fbase != module_of(&prepare) &&
         static_cast<const ElfW(Sym)*>(symbol)->st_shndx != SHN_UNDEF;
}

bool has_sanitizer() {
  for (const char* name : kSanitizerSymbols) {
    if (dlsym(RTLD_DEFAULT, name)) return true;
  }
  return false;
}

// The standard forms call one another, so one replacement changes what the others do.
bool has_standard_operators() {
  const void* const standard = module_of(dlsym(RTLD_NEXT, "_ZSt15get_new_handlerv"));
  for (const char* name : kOperatorSymbols) {
    const void* const module = module_of(dlsym(RTLD_NEXT, name));
    if (is_replaced(name) || (module && module != standard && module != module_of(next.malloc)))
      return false;
  }
  return true;
}

// The module that holds this address, or an empty range. It takes the loader's lock.
Range module_around(uintptr_t address) {
  Range found = {address, 0};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* argument) -> int {
        Range module = {UINTPTR_MAX, 0};
        for (size_t i = 0; i < info->dlpi_phnum; ++i) {
          const auto& segment = info->dlpi_phdr[i];
          if (segment.p_type != PT_LOAD) continue;
          if (!module.end) module.start = info->dlpi_addr + segment.p_vaddr;
          module.end = info->dlpi_addr + segment.p_vaddr + segment.p_memsz;
        }
        Range& wanted = *static_cast<Range*>(argument);
        if (!module.holds(wanted.start)) return 0;
        wanted = module;
        return 1;
      },
      &found);
  return found.end ? found : Range{};
}

}  // namespace

Allocator next;
TICKTREE_THREAD_LOCAL Inside inside;

// Starting a thread allocates, so there is only one when this runs.
void prepare() {
  const InLibrary scope;
  find_next(next.free, "free");
  find_next(next.malloc, "malloc");
  find_next(next.calloc, "calloc");
  find_next(next.realloc, "realloc");
  find_next(next.memalign, "memalign");
  find_next(next.aligned_alloc, "aligned_alloc");
  find_next(next.posix_memalign, "posix_memalign");
  find_next(next.valloc, "valloc");
  find_next(next.pvalloc, "pvalloc");
  find_next(next.usable_size, "malloc_usable_size");
  if (module_of(next.usable_size) != module_of(next.malloc)) next.usable_size = nullptr;
  next.is_glibc = module_of(next.malloc) == module_of(&gnu_get_libc_version);
  find_next(next.mmap, "mmap");
  find_next(next.munmap, "munmap");
  find_next(next.mremap, "mremap");
  find_next(next.pthread_create, "pthread_create");
  // The name alone passes over a stand-in that has libc's version, and the version over a
  // sanitizer's.
  void* const stand_in = dlvsym(RTLD_NEXT, "pthread_create", "GLIBC_2.34");
  if (stand_in && module_of(next.pthread_create) == module_of(&gnu_get_libc_version))
    next.pthread_create = reinterpret_cast<decltype(next.pthread_create)>(stand_in);
  find_next(next.thread_id_field, "_thread_db_pthread_tid");
  const bool wants_scan = runtime::ticktree_flag_(format::variable_of("--leaks"), false);
  if (wants_scan || runtime::ticktree_flag_(format::variable_of("--memory"), true)) {
    next.is_obstructed = is_replaced("malloc") || has_sanitizer();
    next.is_followed = !next.is_obstructed;
  }
  next.serves_new = next.is_followed && has_standard_operators();
  next.keeps_blocks = next.is_followed && wants_scan && open_live_blocks();
  // Only now, since a sanitizer intercepts this and may not be ready for it.
  if (next.keeps_blocks) next.module = module_around(reinterpret_cast<uintptr_t>(next.malloc));
  // The program must not find our failed look-ups. The second call frees the message.
  dlerror();
  dlerror();
  arch::store(next.is_ready, true);
}

void* allocate_own(size_t size) {
  if (size > sizeof own_memory) return nullptr;
  const size_t extent = kOwnHeader + (size + kOwnHeader - 1) / kOwnHeader * kOwnHeader;
  const size_t start = arch::fetch_add(own_used, extent);
  if (start + extent >= sizeof own_memory) return nullptr;
  *reinterpret_cast<size_t*>(own_memory + start) = size;
  return own_memory + start + kOwnHeader;
}

bool is_own(const void* block) {
  return reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(own_memory) <
         sizeof own_memory;
}

size_t own_size(const void* block) {
  return *reinterpret_cast<const size_t*>(static_cast<const char*>(block) - kOwnHeader);
}

void* next_operator(const char* symbol) {
  const InLibrary scope;
  void* found = dlsym(RTLD_NEXT, symbol);
  for (const char* name : kStandardLibraries) {
    void* const library = found ? nullptr : dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (library) found = dlsym(library, symbol);
  }
  // A program that was linked against our operators may have dropped the C++ library as unneeded.
  if (void* library = found ? nullptr : dlopen(kStandardLibraries[0], RTLD_LAZY))
    found = dlsym(library, symbol);
  return found;
}

void keep_for_scan(void* block, size_t size, size_t kept) {
  if (kept < size && size - kept <= kMostCleared)
    arch::zero_bytes(static_cast<char*>(block) + kept, size - kept);
  remember(reinterpret_cast<uintptr_t>(block), size);
}

}  // namespace ticktree::heap
