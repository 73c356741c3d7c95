// The hook of -fsanitize-coverage=trace-pc, called at the start of each basic block. It is in a
// file of its own so that a static program may bring another.
#include "runtime/features/markup/markup.h"
#include "runtime/hooks/protected.h"
#include "runtime/stack/repair.h"
#include "runtime/stream/stream.h"

namespace ticktree::runtime {

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
TICKTREE_EXPORT void __sanitizer_cov_trace_pc() {
  if (is_too_early()) return;
  const NamedCall named(TICKTREE_CALLER_REGISTERS(), format::SiteKind::kBasicBlock, "(block)",
                        true);
  const auto is_unwanted = [](const Thread& thread) {
    return thread.is_paused || (thread.top()->ignores & kPlain);
  };
  if (const Settled here = try_settle(named.call); here.site) {
    const uint64_t site = here.site->id;
    if (is_unwanted(*here.thread) ||
        try_commit(*here.thread, here.state,
                   Event(*here.thread, read_clock(), format::kBasicBlock, &site, 1), 0))
      return;
  }
  protect([&](Thread& thread) {
    const uint64_t site = settle(thread, named.call, named.request()).id;
    if (!is_unwanted(thread)) emit(thread, format::kBasicBlock, 0, &site, 1);
  });
}

}  // namespace ticktree::runtime
