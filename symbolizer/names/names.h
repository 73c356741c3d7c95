// Demangles C++ and Rust names, takes them apart and shortens them for display.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/names/declaration.h"

namespace ticktree::symbolizer {

void replace_all(std::string& text, std::string_view from, std::string_view to);

// A symbol that is not mangled comes back as it is, less its clone suffix.
Name demangle(std::string_view symbol);

// "std::vector<int>::push_back" gives "std::vector::push_back". Operators keep their brackets.
std::string without_template_arguments(std::string_view name);

// Whether the name belongs to the C++ standard library or its implementation.
bool is_standard_library(std::string_view name);

// One label per name, of at most `width` columns, as short as reads well. Different signatures
// get different labels, so overloads and template instances stay apart.
std::vector<std::string> shorten(const std::vector<Name>& names, std::size_t width);

// Whether a source file or a module is in one of the system's own folders.
bool is_system_path(std::string_view path);

}  // namespace ticktree::symbolizer
