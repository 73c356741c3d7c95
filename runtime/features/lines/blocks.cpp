// The hook of -fsanitize-coverage=trace-pc, called at the start of each basic block. It is in a
// file of its own so that a static program may bring another.
#include "runtime/features/markup/markup.h"

namespace ticktree::runtime {

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
TICKTREE_EXPORT void __sanitizer_cov_trace_pc() {
  if (is_too_early()) return;
  const NamedCall named(TICKTREE_CALLER_REGISTERS(), format::SiteKind::kBasicBlock, "(block)",
                        true);
  note(named, format::event::BasicBlock{});
}

}  // namespace ticktree::runtime
