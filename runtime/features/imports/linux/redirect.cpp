// Finds the calls between modules that were asked for, when each module is loaded.
//
// dlopen is not wrapped, since that would change whose RUNPATH applies. But the start-up code of
// every module calls __gmon_start__ if there is one: after relocation, before its constructors, and
// under the loader's lock.
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <unistd.h>

#include "runtime/features/imports/linux/choice.h"
#include "runtime/features/imports/linux/scope.h"
#include "runtime/features/imports/linux/stubs.h"
#include "runtime/os/linux/auxiliary_vector.h"

extern "C" TICKTREE_HIDDEN void ticktree_dlsym_stub();

namespace ticktree::imports {
namespace {

bool has_started;
bool is_on;
size_t first_modules;  // Those that came with the program, and stay at the head of the list.

// An address in the library that a call counts as going into, or 0 if it is not to be timed.
uintptr_t home_of(uintptr_t target, const char* name, bool is_chosen, const ElfModule& caller) {
  ElfModule library = ElfModule::at(target);
  if (!library || !library.holds(target, PF_X) || library.is_program()) return 0;
  if (library.is_instrumented(target)) return 0;
  // Our own interposers stand for libc, as does the code that the kernel lends it.
  if ((is_ours(library) && *name != '_') || library.holds(os::auxiliary_value(AT_SYSINFO_EHDR))) {
    target = reinterpret_cast<uintptr_t>(gnu_get_libc_version());
    library = ElfModule::at(target);
  }
  return !caller.holds(target) && (is_chosen || is_chosen_library(library)) ? target : 0;
}

// Zero if the slot has to be left to the loader.
uintptr_t lazy_target(const ElfModule& module, const Slot& slot, const Scope& scope,
                      bool is_chosen) {
  const Binding binding = scope.bind(module, slot);
  if (binding.target) return binding.target;
  bool is_missed = is_chosen && ELF64_ST_BIND(slot.symbol->st_info) != STB_WEAK;
  for (const uintptr_t rival : Span<uintptr_t>{binding.rivals, binding.rival_count})
    is_missed = is_missed || home_of(rival, slot.name, is_chosen, module);
  if (is_missed) note_left_alone(slot.name);
  return 0;
}

void redirect(const ElfModule& module, const Scope& scope) {
  if (!module || is_ours(module) || module.holds(os::auxiliary_value(AT_BASE))) return;
  const bool is_program = is_part_of_program(module);
  if (!is_program && !has_exports()) return;
  size_t slots = 0;
  module.for_each_slot([&slots](const Slot& /*slot*/) { ++slots; });
  Stubs stubs(module, slots);
  module.for_each_slot([&](const Slot& slot) {
    const auto type = ELF64_ST_TYPE(slot.symbol->st_info);
    if (type == STT_OBJECT || type == STT_TLS || is_hook(slot.name)) return;
    if (text_of(slot.name) == text_of("dlsym")) {
      if (Stub* const stub = stubs.add(slot, 0, 0))
        stub->entry = reinterpret_cast<uintptr_t>(&ticktree_dlsym_stub);
    }
    const bool is_chosen = is_program && is_chosen_import(slot.name);
    if (!is_chosen && !has_exports()) return;
    // Until its first call, a lazy slot leads back into the module's own PLT.
    const bool is_lazy = slot.is_for_calls && module.holds(*slot.place);
    const uintptr_t target = is_lazy ? lazy_target(module, slot, scope, is_chosen) : *slot.place;
    const uintptr_t home = target ? home_of(target, slot.name, is_chosen, module) : 0;
    if (home && (needs_its_caller(slot.name) || !stubs.add(slot, target, home)))
      note_left_alone(slot.name);
  });
  stubs.install();
}

// False past the last one. The loader's lock is not held afterwards, so dlsym may be called.
bool module_by_index(size_t index, dl_phdr_info& found) {
  struct Search {
    size_t left;
    dl_phdr_info& found;
  } search = {index, found};
  return dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* context) {
        Search& wanted = *static_cast<Search*>(context);
        if (wanted.left--) return 0;
        wanted.found = *info;
        return 1;
      },
      &search);
}

void redirect_new_modules(const uint8_t* epilogue) {
  dl_phdr_info info;
  if (!has_started) {
    has_started = true;
    is_on = read_choice();
    while (is_on && module_by_index(first_modules, info)) ++first_modules;
    for (size_t i = 0; i < first_modules && module_by_index(i, info); ++i)
      redirect(ElfModule(info), Scope(nullptr));
  } else if (is_on && epilogue) {
    const ElfModule module = ElfModule::at(reinterpret_cast<uintptr_t>(epilogue));
    for (size_t i = 0; i < first_modules && module_by_index(i, info); ++i) {
      if (info.dlpi_phdr == module.segments.first) return;
    }
    redirect(module, Scope(epilogue));
  }
}

void on_module_start(const uint8_t* epilogue) {
  if (!environ) return;  // libc has not started yet.
  const int error = errno;
  redirect_new_modules(epilogue);
  dlerror();  // Our failed lookups are none of the program's business.
  errno = error;
}

__attribute__((constructor)) void on_load() {
  on_module_start(nullptr);
  publish_left_alone();
}

// The stubs that dlsym has handed out, so that it gives the same answer each time.
struct Lent {
  const Stub* stub;
  uintptr_t target;
};
Lent lent[4096];
size_t lent_count;

uintptr_t stub_for(uintptr_t target, const char* name, const ElfModule& caller) {
  Dl_info info;
  const bool is_chosen = is_part_of_program(caller) && is_chosen_import(name);
  const uintptr_t home =
      is_hook(name) || needs_its_caller(name) ? 0 : home_of(target, name, is_chosen, caller);
  // The library's own copy of the name lives as long as the function does.
  if (!home || !dladdr(reinterpret_cast<void*>(target), &info) || !info.dli_sname) return target;
  constexpr size_t kMost = sizeof lent / sizeof *lent;
  for (size_t i = 0; i < arch::load(lent_count) && i < kMost; ++i) {
    const Stub* const known = arch::load(lent[i].stub);
    if (known && lent[i].target == target && known->foreign.name == info.dli_sname)
      return known->entry;
  }
  const size_t index = arch::fetch_add(lent_count, 1);
  Stubs stubs(caller, 1);
  const Stub* const stub =
      index < kMost ? stubs.add({.name = info.dli_sname}, target, home) : nullptr;
  if (!stub || !stubs.seal()) return target;
  lent[index].target = target;
  arch::store(lent[index].stub, stub);
  return stub->entry;
}

}  // namespace

// Tells the core that this library is loaded.
extern "C" __attribute__((visibility("default"))) const char ticktree_imports_library_[] = "";

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
TICKTREE_EXPORT void __gmon_start__() {
  const bool is_first = !has_started;
  if (!is_first) runtime::ticktree_note_module_();
  on_module_start(static_cast<const uint8_t*>(__builtin_return_address(0)));
  if (!is_first) publish_left_alone();
}

extern "C" TICKTREE_HIDDEN void* ticktree_dlsym_in_handle(void* handle, const char* name) {
  void* const found = dlsym(handle, name);
  const ElfModule caller = ElfModule::at(reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
  if (!found || !caller) return found;
  const uintptr_t stub = stub_for(reinterpret_cast<uintptr_t>(found), name, caller);
  dlerror();
  return reinterpret_cast<void*>(stub);
}

}  // namespace ticktree::imports
