// Calls that the program makes on purpose, as opposed to the compiler's hooks.
#pragma once

#include "runtime/hooks/dispatch.h"
#include "runtime/hooks/protected.h"
#include "runtime/sites/sites.h"
#include "runtime/stack/repair.h"
#include "runtime/stream/stream.h"

namespace ticktree::runtime {

uintptr_t key_of_name(const char* name);

// A call with a name. Its site is known by the literal's address, or else by the name's content,
// and by its kind: calls that a function ends with become jumps, and share their return address.
struct NamedCall {
  TICKTREE_ALWAYS_INLINE NamedCall(const arch::Registers& at, format::SiteKind site_kind,
                                   const char* text, bool is_literal)
      : call{at,
             (is_literal || !text ? reinterpret_cast<uintptr_t>(text) : key_of_name(text)) ^
                 static_cast<uintptr_t>(static_cast<uint64_t>(site_kind) << kKindShift),
             0},
        kind(site_kind),
        name(text) {}
  SiteRequest request() const;

  Call call;
  format::SiteKind kind;
  const char* name;
};

struct Settled {
  Thread* thread;
  State state;
  const Site* site;  // Null if the caller has to go protected, and `settle`.
};

// Whether the frame that the call is made under is already on top.
TICKTREE_ALWAYS_INLINE Settled try_settle(const Call& call) {
  Thread* const thread = this_thread;
  if (!is_in_order(thread)) return {};
  const State state = thread->load_state();
  const Site* const site = find_site(call.at.pc, call.key, call.function);
  const bool is_settled =
      site && (state.top()->key == site->rule.cfa(call.at) + site->parent_distance ||
               is_under(*thread, state.top(), *site, call));
  return {thread, state, is_settled ? site : nullptr};
}

// Records an event, with its site filled in. Where collection is off it is dropped, unless it is a
// marker: those say where readers should start and stop.
template <typename Typed>
TICKTREE_ALWAYS_INLINE void note(const NamedCall& named, Typed event) {
  const auto is_unwanted = [](const Thread& thread) {
    return Typed::kCode != format::kMarker && !is_collecting(thread);
  };
  if (Typed::kCode != format::kMarker && arch::load(silence)) return;
  if (const Settled here = try_settle(named.call); here.site) {
    event.site = here.site->id;
    if (is_unwanted(*here.thread) ||
        try_commit(*here.thread, here.state, {*here.thread, read_clock(), event}, 0))
      return;
  }
  protect([&](Thread& thread) {
    event.site = settle(thread, named.call, named.request()).id;
    if (!is_unwanted(thread)) emit(thread, event);
  });
}

void note_value(const NamedCall& named, format::NumberType type, uint64_t bits);

}  // namespace ticktree::runtime
