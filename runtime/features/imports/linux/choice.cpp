#include "runtime/features/imports/linux/choice.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdlib.h>

#include "runtime/features/foreign/foreign.h"
#include "trace/format/recording_options.h"

namespace ticktree::imports {
namespace {

// Copies, since the program may change its environment.
char imports[format::kMaxChoiceBytes + 1];
char exports[format::kMaxChoiceBytes + 1];
Text system_folder;

Text folder_of(const ElfModule& module) {
  const Text folder = {module.path, static_cast<size_t>(module.file_name().data - module.path)};
  const size_t prefix = starts_with(folder, text_of("/usr/")) ? 4 : 0;  // /lib is /usr/lib.
  return {folder.data + prefix, folder.size - prefix};
}

bool matches_demangled(const char* symbol) {
  using Demangle = char* (*)(const char*, char*, size_t*, int*);
  static Demangle demangle;
  if (!demangle) demangle = reinterpret_cast<Demangle>(dlsym(RTLD_DEFAULT, "__cxa_demangle"));
  char* const signature = demangle ? demangle(symbol, nullptr, nullptr, nullptr) : nullptr;
  if (!signature) return false;
  const bool matches = any_matches(imports, text_of(signature), format::matches_declaration);
  free(signature);
  return matches;
}

}  // namespace

bool read_choice() {
  TextBuilder(imports) << secure_getenv(format::variable_of("--imports"));
  TextBuilder(exports) << secure_getenv(format::variable_of("--exports"));
  system_folder = folder_of(ElfModule::at(reinterpret_cast<uintptr_t>(gnu_get_libc_version())));
  return *imports || *exports;
}

bool has_exports() { return *exports; }

bool is_part_of_program(const ElfModule& module) {
  return module.is_program() || module.has_hooks() || !(folder_of(module) == system_folder);
}

bool is_ours(const ElfModule& module) {
  return starts_with(module.file_name(), text_of("libticktree"));
}

bool is_chosen_import(const char* symbol) {
  return any_matches(imports, text_of(symbol)) ||
         (*imports && starts_with(text_of(symbol), text_of("_Z")) && matches_demangled(symbol));
}

bool is_chosen_library(const ElfModule& library) {
  return any_matches(exports, text_of(library.path), format::matches_library);
}

bool needs_its_caller(const char* symbol) {
  return any_matches(
      "setjmp;_setjmp;sigsetjmp;__sigsetjmp;savectx;vfork;__vfork;getcontext;setcontext;"
      "swapcontext;dlopen;dlmopen;dlsym;dlvsym;dl_iterate_phdr;backtrace;_Unwind_*;unw_*;"
      "_U*x86_64*;__libc_start_main;__tls_get_addr;__morestack*;mcount;_mcount;*jump_fcontext*;"
      "*ontop_fcontext*",
      text_of(symbol));
}

}  // namespace ticktree::imports
