#include "runtime/stack/call_chain.h"

#include "runtime/base/containers.h"
#include "runtime/base/memo.h"
#include "runtime/sites/foreign.h"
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

// Folds a walk's frames into the key of its answer.
struct ChainKey {
  // Of one function in a row: as the callee, as its muted callers, and as the recorded frame.
  static constexpr uint32_t kMostRepeats = 3;

  uint64_t value;
  bool is_by_function;  // Otherwise by call.
  uintptr_t last = 0;
  uint32_t repeats = 0;

  // False if the frame adds nothing.
  TICKTREE_ALWAYS_INLINE bool add(uintptr_t pc, const KnownRule& step) {
    const uintptr_t place = is_by_function && step.function ? step.function : pc;
    const bool is_repeat = is_by_function && place == last;
    repeats = is_repeat ? repeats + 1 : 0;
    if (repeats >= kMostRepeats) return false;
    last = place;
    value = mix(value + step.fingerprint, place);
    return true;
  }
  void cut() { value = mix(value, 0); }
};

// With the top frame in it, an answer also proves that repair has found that frame alive there.
TICKTREE_ALWAYS_INLINE ChainKey key_for(const Site& site, const Frame& top) {
  return {mix(site.id, uint64_t{top.id} << 32), true};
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

// `tag` tells one question about the same stack from another, among the recent walks.
TICKTREE_ALWAYS_INLINE uint32_t find_answer(const Thread& thread, const Frame& top,
                                            const arch::Registers& start, uint32_t limit,
                                            uintptr_t tag, ChainKey key, RuleFinder rules) {
  const Stack& stack = *thread.stack;
  const bool has_frames = top.cfa != stack.base;
  if (start.sp < thread.low || start.sp >= top.cfa || (!has_frames && stack.interrupted)) return 0;
  const uintptr_t end = top.cfa + tag;
  if (const uint32_t site = recent.find(start, end, stack.base - start.sp); site && top.is_intact())
    return site;

  const KnownStack memory = {start.sp, stack.base - start.sp};
  arch::Registers at = start;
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
    key.add(at.pc, *step);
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
      key.cut();
      break;
    }
  }
  const uint32_t* const site = chains.find(key.value);
  if (!site) return 0;
  walk.site = *site;
  recent.keep(walk);
  return *site;
}

struct Unwound {
  uintptr_t frames[kLongestChain];  // Return addresses, innermost first.
  uint32_t size;
  uint64_t key;  // As `find_answer` computes it.
  bool is_cut;
  bool is_too_long;
  bool has_met_frame;  // The last of `frames` is in the nearest recorded frame.
};

Unwound unwind(const Thread& thread, arch::Registers at, uint32_t limit, ChainKey key) {
  ProbedStack memory(at.sp);
  const uintptr_t last_cfa = nearest_recorded_cfa(thread);
  Unwound chain;
  chain.size = 0;
  chain.is_cut = true;
  chain.has_met_frame = false;
  uint32_t steps = 0;
  while (chain.is_cut && steps < limit) {
    const KnownRule step = learn_rule(at.pc);
    const uintptr_t below = at.sp;
    if (key.add(at.pc, step)) chain.frames[chain.size++] = at.pc;
    ++steps;
    chain.is_cut = step.rule.kind != FrameRule::kOutermost;
    if (!chain.is_cut) break;
    if (step.rule.leads_out() ? !step_out(at, step.rule, memory) : !hard_step || !hard_step(at))
      break;
    const bool has_left_handler = step.rule.kind == FrameRule::kSignal;
    chain.has_met_frame = !has_left_handler && below < last_cfa && at.sp >= last_cfa;
    chain.is_cut = at.pc >= kLowestCode && !chain.has_met_frame;
  }
  chain.is_too_long = chain.is_cut && steps == limit;
  if (chain.is_cut) key.cut();
  chain.key = key.value;
  return chain;
}

}  // namespace

bool (*hard_step)(arch::Registers& at);

void forget_chains() {
  chains.clear();
  recent.clear();
}

uint32_t find_chain(const Thread& thread, const Frame& top, const arch::Registers& at,
                    uint32_t limit) {
  return find_answer(thread, top, at, limit, limit, {0, false}, RuleFinder());
}

uint32_t learn_chain(const Thread& thread, const arch::Registers& at, uint32_t limit) {
  const Unwound chain = unwind(thread, at, limit, {0, false});
  if (const uint32_t* known = chains.find(chain.key)) return *known;
  const Lock lock(gate.sites_lock);
  const uint32_t site = define_chain(chain.frames, chain.size, chain.is_cut);
  chains.put(chain.key, site);
  return site;
}

uint32_t find_indirect_site(const Thread& thread, const Frame& top, const Site& site,
                            const Call& call) {
  const ChainKey key = key_for(site, top);
  return find_answer(thread, top, call.at, kLongestChain, static_cast<uintptr_t>(key.value), key,
                     RuleFinder(!call.function || foreign_of(call.function)));
}

uint32_t learn_indirect_site(const Thread& thread, const Site& site, const Call& call) {
  const Unwound chain = unwind(thread, call.at, kLongestChain, key_for(site, *thread.top()));
  if (const uint32_t* known = chains.find(chain.key)) return *known;
  // The callee's own frame is no caller, and the recorded frame is in the tree already.
  const uint32_t first = site.flags & kOpensFrame ? 1 : 0;
  const uint32_t end = chain.size - chain.has_met_frame;
  const Lock lock(gate.sites_lock);
  uintptr_t callers[kLongestChain];
  uint32_t size = 0;
  for (uint32_t i = first; i < end; ++i) {
    const uintptr_t function = address_of_function(chain.frames[i]);
    if (function && module_at(function).has_hooks) callers[size++] = function + 1;
  }
  const uint32_t host = site_facts[site.id].host;
  const bool is_direct = !size && !(host && function_has(host, SiteFacts::kHasMutedBody));
  const uint32_t id =
      is_direct ? site.id
                : define_indirect_site(call, site, define_chain(callers, size, chain.is_too_long));
  chains.put(chain.key, id);
  return id;
}

}  // namespace ticktree::runtime
