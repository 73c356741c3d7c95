// TICKTREE_TEXT. The name has a site, and the text itself is the event's payload.
#include "runtime/os/text.h"
#include "runtime/features/arguments/host_memory.h"
#include "runtime/features/markup/markup.h"
#include "runtime/include/ticktree.h"
#include "runtime/output/journal.h"

namespace ticktree::runtime {
namespace {

using format::PayloadWriter;

constexpr size_t kUpToZero = SIZE_MAX;

uint32_t has_logged_text;

void copy_text(HostMemory& memory, const char* text, size_t size, PayloadWriter& out) {
  const auto address = reinterpret_cast<uintptr_t>(text);
  size == kUpToZero ? memory.add_c_string(address, size, out)
                    : memory.add_counted_text(address, size, out);
  out.finish();
}

// False if it takes going protected.
TICKTREE_NOINLINE bool try_log_text(const Call& call, const char* text, size_t size) {
  const Settled here = try_settle(call);
  if (!here.site || !arch::load(has_logged_text)) return false;
  Thread& thread = *here.thread;
  if (!is_collecting(thread)) return true;
  HostMemory memory(thread, call.at.sp);
  PayloadWriter payload(here.site->id);
  copy_text(memory, text, size, payload);
  memory.record_time_taken();
  State state = thread.load_state();
  const Event event(thread, read_clock(), format::kLoggedText);
  if (event.size > 1) {  // The kClock before it goes in by itself.
    Event clock = event;
    --clock.size;
    if (!try_commit(thread, state, clock, 0)) return false;
    state = state.after(clock.size, 0);
  }
  if (!try_commit_payload(thread, state, event.words[event.size - 1], payload)) return false;
  thread.last_ticks = event.ticks;
  return true;
}

void log_text(const NamedCall& named, const char* text, size_t size) {
  if (try_log_text(named.call, text, size)) return;
  protect([&](Thread& thread) {
    const bool is_new = !find_site(named.call.at.pc, named.call.key, 0);
    PayloadWriter payload(settle(thread, named.call, named.request()).id);
    if (is_new) learn_stable_memory(named.call.at.pc);
    if (!arch::load(has_logged_text)) journal_property("texts", text_of("1"));
    arch::store(has_logged_text, 1);
    if (!is_collecting(thread)) return;
    HostMemory memory(thread, named.call.at.sp);
    copy_text(memory, text, size, payload);
    emit_payload(thread, format::kLoggedText, payload);
  });
}

}  // namespace

TICKTREE_EXPORT void ticktree_text_(const char* name, int is_literal, const char* text,
                                    size_t size) {
  log_text({TICKTREE_CALLER_REGISTERS(), format::SiteKind::kValue, name, is_literal != 0}, text,
           size);
}

TICKTREE_EXPORT void ticktree_text(const char* name, const char* text, size_t size) {
  log_text({TICKTREE_CALLER_REGISTERS(), format::SiteKind::kValue, name, false}, text, size);
}

}  // namespace ticktree::runtime
