#include "runtime/sites/plan.h"

#include "runtime/base/settings.h"
#include "runtime/os/text.h"
#include "trace/format/glob.h"

namespace ticktree::runtime {
namespace {

Text whole_plan;
bool starts_off;
uint32_t slowest_count;
Text patterns_onward;
Text modules_onward;
Text arguments_onward;

Text rest_of(const format::FieldReader& in, Text whole) {
  return {whole.data + whole.size - in.left(), in.left()};
}

}  // namespace

Text load_file(const char* path) {
  os::File file = {};
  if (!file.open(path, false)) return {};
  const auto size = static_cast<size_t>(file.size());
  auto* data = static_cast<char*>(os::Memory::allocate(size + 1));
  const bool whole = data && file.read(0, data, size) == size;
  file.close();
  if (!whole) release_file({data, size});
  return whole ? Text{data, size} : Text{};
}

void release_file(Text file) {
  if (file.data) os::Memory::release(const_cast<char*>(file.data), file.size + 1);
}

void load_plan(const char* path) {
  release_file(whole_plan);
  const Text plan = whole_plan = path ? load_file(path) : Text{};
  format::FieldReader in(plan.data, plan.size);
  starts_off = in.number();
  slowest_count = in.number32();
  patterns_onward = rest_of(in, plan);
  for (size_t count = in.count(); count; --count) {
    in.number();
    in.text();
  }
  modules_onward = rest_of(in, plan);
  for (size_t texts = 4 * in.count(); texts; --texts) in.text();
  arguments_onward = rest_of(in, plan);
}

bool plan_starts_off() { return starts_off; }
uint32_t plan_slowest_count() { return slowest_count; }

Text planned_ranges(const os::LoadedModule& module, const char* path) {
  const Text build_id = {reinterpret_cast<const char*>(module.build_id), module.build_id_size};
  format::FieldReader in(modules_onward.data, modules_onward.size);
  for (size_t count = in.count(); count; --count) {
    const Text planned_id = in.text();
    const Text planned_path = in.text();
    const Text ranges = in.text();
    in.text();
    if (build_id.size ? planned_id == build_id : os::is_same_path(planned_path, text_of(path)))
      return ranges;
  }
  return {};
}

Text planned_captures(Text ranges) {
  const char* const start = ranges.data + ranges.size;
  if (start < modules_onward.data || start >= arguments_onward.data) return {};
  return format::FieldReader(start, static_cast<size_t>(arguments_onward.data - start)).text();
}

Text planned_arguments() { return arguments_onward; }

uint32_t function_effect(Text ranges, uint64_t address_in_module) {
  if (!ranges.data) return settings.has_rules ? format::kCollects : 0U;
  for (format::FieldReader in(ranges.data, ranges.size); in.left();) {
    const uint64_t offset = address_in_module - in.number();
    const uint64_t size = in.number();
    const uint32_t effect = in.number32();
    if (offset < size) return effect;
  }
  return 0;
}

uint32_t region_effect(Text name) {
  uint32_t rule = 0;
  uint32_t keeps = 0;
  format::FieldReader in(patterns_onward.data, patterns_onward.size);
  for (size_t count = in.count(); count; --count) {
    const uint32_t effect = in.number32();
    if (!format::matches_region(in.text(), name)) continue;
    if (effect & (format::kCollects | format::kSkips)) {
      rule = effect;
    } else {
      keeps |= effect;
    }
  }
  return rule | keeps;
}

}  // namespace ticktree::runtime
