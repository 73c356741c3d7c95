// Choosing library calls by name, on any system. A list is globs with semicolons between them.
#pragma once

#include "runtime/os/text.h"
#include "trace/format/choice.h"

namespace ticktree::imports {

bool any_matches(const char* list, Text text, bool (*matches)(Text, Text) = format::matches_glob);

bool is_hook(const char* symbol);

// For the report, which lists them.
void note_left_alone(const char* symbol);
void publish_left_alone();

}  // namespace ticktree::imports
