#include "runtime/features/imports/windows/imports.h"

#include "runtime/base/containers.h"
#include "runtime/features/imports/names.h"
#include "runtime/features/imports/windows/import_names.h"
#include "runtime/features/imports/windows/import_stubs.h"
#include "runtime/os/windows/text.h"
#include "runtime/os/windows/unwind_table.h"
#include "trace/format/journal.h"
#include "trace/format/recording_options.h"

extern "C" {
void _penter();
void __cyg_profile_func_enter(void*, void*);
}

namespace ticktree::os {
namespace {

using imports::any_matches;

// They return twice, look at their caller, or keep to no calling convention.
constexpr const char* kNeedTheirCaller =
    "*setjmp*;*chkstk*;GetProcAddress;RtlCapture*;RtlRestoreContext;RtlUnwind*;RtlRaiseException;_"
    "local_unwind;"
    "_Unwind_*;__C_specific_handler*;__CxxFrameHandler*;__gxx_personality_*;"
    "_GCC_specific_handler;*jump_fcontext*;*ontop_fcontext*";

const char* chosen_imports = "";
char chosen_exports[format::kMaxChoiceBytes + 1];  // In lower case.
char system_folder[MAX_PATH];
Image kernel32;
uint32_t lock_word;
ModuleFile file;  // Under the lock: it is too large for a stack that is not ours.

bool is_on() { return *chosen_imports || *chosen_exports; }

template <typename Work>
void under_lock(Work work) {
  call_protected(
      [](void* argument) {
        const runtime::Lock lock(lock_word);
        (*static_cast<Work*>(argument))();
      },
      &work, nullptr);
}

// Not from the table of modules, which may not have a new module's dependencies yet.
Image image_with_code_at(uintptr_t address) {
  MEMORY_BASIC_INFORMATION region;
  if (!VirtualQuery(reinterpret_cast<void*>(address), &region, sizeof region) ||
      region.Type != MEM_IMAGE)
    return {};
  const Image image = {reinterpret_cast<uintptr_t>(region.AllocationBase)};
  return image.holds_code(address) ? image : Image{};
}

bool is_part_of_program(Image image) {
  if (image.base == program_base() || image.has_hooks()) return true;
  describe_module({image.base}, file);
  const Text folder = text_of(system_folder);
  return !is_same_path(text_of(file.path, folder.size), folder);
}

bool is_chosen_import(const char* symbol) {
  char name[512];
  return any_matches(chosen_imports, text_of(symbol)) ||
         (write_qualified_name(symbol, TextBuilder(name)) &&
          any_matches(chosen_imports, text_of(name)));
}

bool is_chosen_library(const char* name) {
  char lower[MAX_PATH];
  TextBuilder(lower) << name;
  for (char* letter = lower; *letter; ++letter) *letter = lower_case(*letter);
  return any_matches(chosen_exports, text_of(lower), format::matches_library);
}

// Whether it calls an entry hook of its own, which comes straight after the prologue.
bool is_instrumented(Image library, uintptr_t function) {
  constexpr uintptr_t kReach = 512;
  constexpr uintptr_t kReachInLeaf = 6;
  if (!library.has_hooks()) return false;
  // Only an exported stub is looked through, and not a function that ends in a jump.
  const auto entry_at = [library](uintptr_t code) {
    return find_function_entry(library, code).entry;
  };
  if (!entry_at(function)) function = library.behind_jumps(function);
  const RUNTIME_FUNCTION* const entry = entry_at(function);
  const uintptr_t end = entry ? library.base + entry->EndAddress : function + kReachInLeaf;
  for (uintptr_t at = function + 5; at <= end && at < function + kReach; ++at) {
    const uintptr_t used = library.function_used(at);
    if (used == reinterpret_cast<uintptr_t>(_penter) ||
        used == reinterpret_cast<uintptr_t>(__cyg_profile_func_enter))
      return true;
  }
  return false;
}

struct Caller {
  Image image;
  bool is_program;
};

// What the caller should call instead of `target`, or 0. `name` may be null.
uintptr_t stub_for(const Caller& caller, const char* library_name, const char* name,
                   uintptr_t target) {
  if (name && (imports::is_hook(name) ||
               (!*chosen_exports && !(caller.is_program && is_chosen_import(name)))))
    return 0;
  Image library = image_with_code_at(target);
  if (!library.base || library.base == caller.image.base) return 0;
  // Our own stand-ins are all for functions of kernel32.
  if (library.base == own_image().base) library = kernel32;
  char by_address[MAX_PATH];
  if (!name) name = library.exported_name(target);
  if (!name) {
    TextBuilder(by_address) << library.own_name() << "+"
                            << static_cast<uint32_t>(target - library.base);
    name = by_address;
  }
  const bool is_chosen = (caller.is_program && is_chosen_import(name)) ||
                         is_chosen_library(library_name) || is_chosen_library(library.own_name());
  if (!is_chosen || is_instrumented(library, target)) return 0;
  // Readers demangle gcc's symbols, but not Microsoft's.
  char plain[512];
  if (*name == '?' && write_qualified_name(name, TextBuilder(plain))) name = plain;
  const uintptr_t stub =
      any_matches(kNeedTheirCaller, text_of(name)) ? 0 : import_stub(name, target, library.base);
  if (!stub) imports::note_left_alone(name);
  return stub;
}

FARPROC WINAPI get_proc_address(HMODULE module, const char* name) {
  const FARPROC found = GetProcAddress(module, name);
  const Image image = image_at(reinterpret_cast<uintptr_t>(TICKTREE_RETURN_ADDRESS()));
  if (!found || !module || !image.base) return found;
  uintptr_t stub = 0;
  under_lock([&] {
    stub = stub_for({image, is_part_of_program(image)},
                    Image{reinterpret_cast<uintptr_t>(module)}.own_name(),
                    IS_INTRESOURCE(name) ? nullptr : name, reinterpret_cast<uintptr_t>(found));
    imports::publish_left_alone();
  });
  return stub ? reinterpret_cast<FARPROC>(stub) : found;
}

}  // namespace

void read_import_choice() {
  if (const char* const names = environment(format::variable_of("--imports")))
    chosen_imports = names;
  TextBuilder(chosen_exports) << environment(format::variable_of("--exports"));
  for (char* letter = chosen_exports; *letter; ++letter) *letter = lower_case(*letter);
  TextBuilder(system_folder) << environment("SYSTEMROOT") << "\\";
  kernel32 = {reinterpret_cast<uintptr_t>(GetModuleHandleW(L"kernel32.dll"))};
}

void time_imports_of(Image image) {
  if (!is_on() || is_beneath_us(image)) return;
  under_lock([image] {
    const Caller caller = {image, is_part_of_program(image)};
    if (!caller.is_program && !*chosen_exports) return;
    image.for_each_import([&caller](const Import& entry) {
      const uintptr_t stub = stub_for(caller, entry.library, entry.name, entry.slot);
      if (stub && !entry.redirect(stub))
        imports::note_left_alone(entry.name ? entry.name : entry.library);
      if (text_of(entry.name) == text_of("GetProcAddress"))
        entry.redirect(reinterpret_cast<uintptr_t>(get_proc_address));
    });
  });
}

void publish_untimed_imports() {
  if (is_on()) under_lock(imports::publish_left_alone);
}

}  // namespace ticktree::os
