// Which calls TICKTREE_IMPORTS and TICKTREE_EXPORTS ask for. Each is a list of globs with
// semicolons between them.
#pragma once

#include "runtime/features/imports/linux/elf_module.h"
#include "runtime/features/imports/names.h"

namespace ticktree::imports {

bool read_choice();  // False if nothing is asked for.
bool has_exports();

// The executable, its plugins and its own libraries: all that is not in libc's folder.
bool is_part_of_program(const ElfModule& module);
bool is_ours(const ElfModule& module);

bool is_chosen_import(const char* symbol);
bool is_chosen_library(const ElfModule& library);

// It returns twice, or looks at who called it.
bool needs_its_caller(const char* symbol);

}  // namespace ticktree::imports
