#include "runtime/stack/call_chain.h"

#include "runtime/base/containers.h"
#include "runtime/base/memo.h"
#include "runtime/sites/modules.h"
#include "runtime/sites/sites.h"
#include "runtime/stack/recent_walks.h"
#include "runtime/unwind/rules.h"
#include "runtime/unwind/unwinder.h"

namespace ticktree::runtime {
namespace {

constexpr uintptr_t kLowestCode = 4096;
// Past this many sites a new chain keeps only its innermost frame, to leave ids for functions.
constexpr uint32_t kChainSiteLimit = format::kSiteLimit / 2;

Memo<uint32_t> chains;  // By a hash of their frames.
RecentWalks recent;

uint64_t with_frame(uint64_t key, uintptr_t pc, const KnownRule& step) {
  return mix(key + step.fingerprint, pc);
}

// A handler with no recorded frames of its own runs under those that it interrupted.
uintptr_t nearest_recorded_cfa(const Thread& thread) {
  const Frame* top = thread.top();
  for (const Stack* stack = thread.stack; top->cfa == stack->base; top = stack->top) {
    stack = stack->interrupted;
    if (!stack) return 0;
  }
  return top->cfa;
}

uint32_t define_chain(const uintptr_t* frames, uint32_t size, bool is_cut) {
  if (site_count() >= kChainSiteLimit && size > 1) {
    count(Diagnostic::kShortenedChains);
    size = 1;
    is_cut = true;
  }
  uint32_t site = is_cut ? uint32_t{format::kOmittedSite} : 0;
  while (size--) {
    site = define_site({format::SiteKind::kFrame,
                        0,
                        code_address(frames[size] - 1),
                        code_address(frames[size]),
                        {0, site}},
                       {});
  }
  return site;
}

}  // namespace

bool (*hard_step)(arch::Registers& at);

uint32_t find_chain(const Thread& thread, const Frame& top, const arch::Registers& start,
                    uint32_t limit) {
  const Stack& stack = *thread.stack;
  const bool has_frames = top.cfa != stack.base;
  if (start.sp < thread.low || start.sp >= top.cfa || (!has_frames && stack.interrupted)) return 0;
  const uintptr_t end = top.cfa + limit;
  if (const uint32_t site = recent.find(start, end, stack.base - start.sp); site && top.is_intact())
    return site;

  const KnownStack memory = {start.sp, stack.base - start.sp};
  RuleFinder rules;
  arch::Registers at = start;
  uint64_t key = 0;
  uintptr_t fp_slot = 0;  // Where `at.fp` was read from.
  Walk walk;
  walk.pc = start.pc;
  walk.sp = start.sp;
  walk.fp = 0;
  walk.end = end;
  walk.size = 0;
  for (uint32_t size = 1;; ++size) {
    const KnownRule* const step = rules.find(at.pc);
    if (!step) return 0;
    key = with_frame(key, at.pc, *step);
    if (step->rule.kind == FrameRule::kOutermost && !has_frames) break;
    const FrameRule& rule = step->rule;
    if (!step_out(at, rule, memory)) return 0;
    if (step->fingerprint || rule.kind == FrameRule::kRealigned) walk.forget();
    if (rule.from_fp && fp_slot) walk.depend_on(fp_slot);
    if (rule.from_fp && !fp_slot) walk.fp = start.fp;
    if (rule.saved_fp_offset) fp_slot = rule.saved_fp(at.sp);
    if (size < limit) walk.depend_on(at.sp + rule.return_offset);
    if (at.sp >= top.cfa) {
      if (at.sp == top.cfa && at.pc == arch::strip_signature(top.return_address)) break;
      return 0;
    }
    if (size == limit) {
      if (!top.is_intact()) return 0;
      key = mix(key, 0);
      break;
    }
  }
  const uint32_t* const site = chains.find(key);
  if (!site) return 0;
  walk.site = *site;
  recent.keep(walk);
  return *site;
}

uint32_t learn_chain(const Thread& thread, const arch::Registers& start, uint32_t limit) {
  ProbedStack memory(start.sp);
  const uintptr_t last_cfa = nearest_recorded_cfa(thread);
  uintptr_t frames[kLongestChain];
  uint32_t size = 0;
  bool is_cut = true;
  uint64_t key = 0;
  for (arch::Registers at = start; is_cut && size < limit;) {
    const KnownRule step = learn_rule(at.pc);
    const uintptr_t below = at.sp;
    frames[size++] = at.pc;
    key = with_frame(key, at.pc, step);
    is_cut = step.rule.kind != FrameRule::kOutermost;
    if (!is_cut) break;
    if (step.rule.leads_out() ? !step_out(at, step.rule, memory) : !hard_step || !hard_step(at))
      break;
    const bool has_left_handler = step.rule.kind == FrameRule::kSignal;
    is_cut = at.pc >= kLowestCode && (has_left_handler || below >= last_cfa || at.sp < last_cfa);
  }
  if (is_cut) key = mix(key, 0);
  if (const uint32_t* known = chains.find(key)) return *known;
  const Lock lock(gate.sites_lock);
  const uint32_t site = define_chain(frames, size, is_cut);
  chains.put(key, site);
  return site;
}

}  // namespace ticktree::runtime
