// Applies the plan of trace/format/plan.h. Protected.
#pragma once

#include "runtime/os/os.h"
#include "trace/format/plan.h"

namespace ticktree::runtime {

// A whole file, and a zero after it. Its data is null if it cannot be read.
format::Text load_file(const char* path);
void release_file(format::Text file);

void load_plan(const char* path);  // In place of the one before. Null for none.

bool plan_starts_off();
uint32_t plan_slowest_count();

// The module's part of the plan. Its data is null if there is none.
format::Text planned_ranges(const os::LoadedModule& module, const char* path);

// The parts of trace/format/captures.h: that of the module with these ranges, and the plan's end.
format::Text planned_captures(format::Text ranges);
format::Text planned_arguments();

// These give format::Effect bits.
uint32_t function_effect(format::Text ranges, uint64_t address_in_module);
uint32_t region_effect(format::Text name);

}  // namespace ticktree::runtime
