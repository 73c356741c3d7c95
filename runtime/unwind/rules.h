// The frame rule of each return address that has been unwound through, so that the unwind tables
// are read once for each.
#pragma once

#include "runtime/base/memo.h"

namespace ticktree::runtime {

struct KnownRule {
  FrameRule rule;
  uint32_t fingerprint;  // Of the module, if dlclose could take it away; otherwise 0.
  uintptr_t function;    // Where the code that the rule covers starts, or 0.
};

extern TICKTREE_HIDDEN Memo<KnownRule> known_rules;

// Of the module that holds `address` now. Anywhere.
uint32_t fingerprint_at(uintptr_t address, bool keeps_vectors);

// Looks rules up without a lock. A rule whose module has been replaced since is not found.
class RuleFinder {
 public:
  // Telling that may clobber vector registers, which are live around a bare hook.
  explicit RuleFinder(bool keeps_vectors = false) : keeps_vectors_(keeps_vectors) {}

  TICKTREE_ALWAYS_INLINE const KnownRule* find(uintptr_t return_address) {
    const KnownRule* const known = known_rules.find(return_address);
    if (!known || !known->fingerprint || known->fingerprint == still_loaded_) return known;
    still_loaded_ = fingerprint_at(return_address, keeps_vectors_);
    return known->fingerprint == still_loaded_ ? known : nullptr;
  }

 private:
  bool keeps_vectors_;
  uint32_t still_loaded_ = 0;  // Spares neighbouring frames of one module the check.
};

// Protected.
KnownRule learn_rule(uintptr_t return_address);

}  // namespace ticktree::runtime
