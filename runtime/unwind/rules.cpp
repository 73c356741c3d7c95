#include "runtime/unwind/rules.h"

#include "runtime/base/containers.h"
#include "runtime/base/state.h"

namespace ticktree::runtime {

Memo<KnownRule> known_rules;

uint32_t fingerprint_at(uintptr_t address, bool keeps_vectors) {
  if (!keeps_vectors) return os::fingerprint_at(address);
  const arch::VectorState arguments;
  return os::fingerprint_at(address);
}

KnownRule learn_rule(uintptr_t return_address) {
  constexpr uintptr_t kLowestCode = 2;  // Threads and fibers start with 0 or 1 as a return address.
  if (return_address < kLowestCode) return {{.kind = FrameRule::kOutermost}};
  if (const KnownRule* known = RuleFinder().find(return_address)) return *known;
  os::LoadedModule module;
  const bool may_go = os::find_module(return_address, module) && !module.is_permanent;
  os::CodeRange code = {};
  const FrameRule rule = os::frame_rule(return_address, code);
  const KnownRule learned = {rule, may_go ? module.fingerprint : 0, code.start};
  const Lock lock(gate.rules_lock);
  known_rules.put(return_address, learned);
  return learned;
}

}  // namespace ticktree::runtime
