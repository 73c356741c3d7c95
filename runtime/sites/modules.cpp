#include "runtime/sites/modules.h"

#include "runtime/base/debug_log.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/sites/plan.h"
#include "runtime/sites/site_table.h"

namespace ticktree::runtime {
namespace {

Array<Module> loaded;
Map<Module> by_fingerprint;  // A module that comes back keeps its id, and so do its sites.
uint32_t last_id;

Module define(const os::LoadedModule& found) {
  os::ModuleFile file;
  os::describe_module(found, file);
  const Module module = {found.start,
                         found.end,
                         found.bias,
                         found.fingerprint,
                         planned_ranges(found, file.path),
                         ++last_id,
                         found.is_permanent};
  DebugLog() << "module " << module.id << " at " << Hex{module.start} << " is "
             << text_of(file.path);
  JournalRecord record(format::RecordType::kModule);
  record.out.numbers(module.id, module.bias, file.size, file.modified_ns);
  record.out.text(text_of(file.path));
  record.out.text({reinterpret_cast<const char*>(found.build_id),
                   found.build_id_size < 256 ? found.build_id_size : 0});
  return module;
}

void forget_overlapping(uintptr_t start, uintptr_t end) {
  loaded.remove_if([=](const Module& module) {
    if (module.end <= start || module.start >= end) return false;
    DebugLog() << "module " << module.id << " has been unloaded";
    forget_sites(module.start, module.end);
    return true;
  });
}

}  // namespace

Module module_at(uintptr_t address) {
  for (const Module& module : loaded) {
    if (module.holds(address) &&
        (module.is_permanent || os::fingerprint_at(address) == module.fingerprint))
      return module;
  }
  os::LoadedModule found;
  if (!os::find_module(address, found)) {
    forget_overlapping(address, address + 1);
    return {.is_permanent = true};
  }
  forget_overlapping(found.start, found.end);
  Module* const known = by_fingerprint.at(hash_of(found.fingerprint, found.start));
  if (!known) return {.is_permanent = true};
  if (!known->id) *known = define(found);
  static_cast<void>(loaded.push(*known));  // If not, it is only looked up again.
  return *known;
}

void forget_modules() {
  loaded.release();
  by_fingerprint.clear();
  last_id = 0;
}

void note_hooks_at(uintptr_t address) {
  for (Module& module : loaded) module.has_hooks |= module.holds(address);
}

format::CodeAddress code_address(uintptr_t address) {
  if (!address) return {};
  const Module module = module_at(address);
  return {module.id, address - module.bias};
}

}  // namespace ticktree::runtime
