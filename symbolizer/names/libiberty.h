// Runs one of libiberty's demanglers within bounds of stack and output.
#pragma once

#include <string>

#define HAVE_DECL_BASENAME 1  // Or its header declares one that conflicts with glibc's.
#include <demangle.h>

namespace ticktree::symbolizer {

using Demangler = int (*)(const char* symbol, int options, demangle_callbackref append,
                          void* opaque);

// Appends to `text`. False if the symbol is not this demangler's, or is too large.
bool run_demangler(Demangler demangler, const std::string& symbol, int options, std::string& text);

}  // namespace ticktree::symbolizer
