#include "runtime/call_chain.h"

#include "runtime/containers.h"
#include "runtime/memo.h"
#include "runtime/modules.h"
#include "runtime/recent_walks.h"

namespace ticktree::runtime {
namespace {

constexpr uintptr_t kLowestCode = 4096;
// Past this many sites a new chain keeps only its innermost frame, to leave ids for functions.
constexpr uint32_t kChainSiteLimit = format::kSiteLimit / 2;

struct Step {
  FrameRule rule;
  uint64_t fingerprint;  // Of the module, if dlclose could take it away.
};

Memo<Step> steps;       // By return address.
Memo<uint32_t> chains;  // By a hash of their frames.
RecentWalks recent;

uint64_t with_frame(uint64_t key, uintptr_t pc, const Step& step) {
  return mix(key + step.fingerprint, pc);
}

bool is_exact(const FrameRule& rule) {
  return rule.kind == FrameRule::kExact || rule.kind == FrameRule::kRealigned;
}

// Leaves `at` alone unless it succeeds.
template <typename Read>
TICKTREE_ALWAYS_INLINE bool step_out(arch::Registers& at, const FrameRule& rule, const Read& read) {
  uintptr_t cfa = rule.cfa(at);
  uintptr_t fp = at.fp;
  uintptr_t pc = 0;
  if (rule.kind == FrameRule::kRealigned && (!read(cfa, cfa) || !read(fp, fp))) return false;
  if (cfa <= at.sp || !read(cfa + rule.return_offset, pc)) return false;
  if (rule.saved_fp_offset && !read(rule.saved_fp(cfa), fp)) return false;
  at = {arch::strip_signature(pc), cfa, fp};
  return true;
}

Step learn_step(uintptr_t pc) {
  const Step* const known = steps.find(pc);
  if (known && (!known->fingerprint || os::fingerprint_at(pc) == known->fingerprint)) return *known;
  const Lock lock(gate.sites_lock);
  const Module module = module_at(pc);
  os::CodeRange function = {};
  const Step step = {os::frame_rule(pc, function), module.is_permanent ? 0 : module.fingerprint};
  steps.put(pc, step);
  return step;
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

HardStep hard_step;

uint32_t find_chain(const Thread& thread, const Frame& top, const arch::Registers& start,
                    uint32_t limit) {
  const Stack& stack = *thread.stack;
  const bool has_frames = top.cfa != stack.base;
  if (start.sp < thread.low || start.sp >= top.cfa || (!has_frames && stack.interrupted)) return 0;
  const uintptr_t end = top.cfa + limit;
  if (const uint32_t site = recent.find(start, end, stack.base - start.sp); site && top.is_intact())
    return site;

  const auto read = [low = start.sp, span = stack.base - start.sp](uintptr_t address,
                                                                   uintptr_t& value) {
    if (address - low >= span) return false;
    value = *reinterpret_cast<const uintptr_t*>(address);
    return true;
  };

  arch::Registers at = start;
  uint64_t key = 0;
  uint64_t still_loaded = 0;
  uintptr_t fp_slot = 0;  // Where `at.fp` was read from.
  Walk walk;
  walk.pc = start.pc;
  walk.sp = start.sp;
  walk.fp = 0;
  walk.end = end;
  walk.size = 0;
  for (uint32_t size = 1;; ++size) {
    const Step* const step = steps.find(at.pc);
    if (!step) return 0;
    if (step->fingerprint && step->fingerprint != still_loaded &&
        (still_loaded = os::fingerprint_at(at.pc)) != step->fingerprint)
      return 0;
    key = with_frame(key, at.pc, *step);
    if (step->rule.kind == FrameRule::kOutermost && !has_frames) break;
    const FrameRule& rule = step->rule;
    if (!is_exact(rule) || !step_out(at, rule, read)) return 0;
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
  uintptr_t page = start.sp / arch::kPageBytes;
  const auto read = [&page](uintptr_t address, uintptr_t& value) {
    if (address % sizeof value || (address / arch::kPageBytes != page && !os::is_readable(address)))
      return false;
    page = address / arch::kPageBytes;
    value = *reinterpret_cast<const uintptr_t*>(address);
    return true;
  };

  const uintptr_t last_cfa = nearest_recorded_cfa(thread);
  uintptr_t frames[kLongestChain];
  uint32_t size = 0;
  bool is_cut = true;
  uint64_t key = 0;
  for (arch::Registers at = start; is_cut && size < limit;) {
    const Step step = learn_step(at.pc);
    const uintptr_t below = at.sp;
    frames[size++] = at.pc;
    key = with_frame(key, at.pc, step);
    is_cut = step.rule.kind != FrameRule::kOutermost;
    if (!is_cut) break;
    if (is_exact(step.rule) ? !step_out(at, step.rule, read) : !hard_step || !hard_step(at)) break;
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
