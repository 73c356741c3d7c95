// Turns the chunks of one stream into calls on a visitor:
//
//   advance(ticks)            the program ran for so long
//   overhead(ticks)           the runtime did
//   enter(site)
//   resume(site, age)         a frame is back, or is first seen; age is 1 + ticks since entry, or 0
//   leave(code)               kExit, kRepairedExit or kSuspend
//   tally(site)               a muted call; only if the visitor has it
//   call(site, ticks)         enter, advance and leave in one; likewise
//   on(event)                 a struct of event_types.h or payload.h; only those that it takes
//
// Whatever the words are, the visitor sees time run forwards, sites below the given count, no
// leave without a frame, and no more than kMaxDepth frames.
#pragma once

#include "trace/format/event_types.h"
#include "trace/format/inlining.h"
#include "trace/format/payload.h"

namespace ticktree::format {

constexpr uint32_t kMaxDepth = 1U << 22;

// A visitor that ignores everything. Others derive from it, and redefine what they need.
struct NullVisitor {
  static void jump_to(uint64_t /*ticks*/) {}
  static void advance(uint64_t /*ticks*/) {}
  static void overhead(uint64_t /*ticks*/) {}
  static void enter(uint32_t /*site*/) {}
  static void resume(uint32_t /*site*/, uint64_t /*age*/) {}
  static void leave(Code /*how*/) {}
};

template <typename Visitor, typename Event>
concept Takes = requires(Visitor& visitor, const Event& event) {
  visitor.on(event);
};

template <typename... Events>
struct EventDispatch {
  // Decodes the event that has this code, if the visitor takes it. Unknown codes are passed over.
  template <typename Visitor>
  static void deliver(uint32_t code, FieldCursor in, Visitor& visitor) {
    static_cast<void>((deliver_as<Events>(code, in, visitor) || ...));
  }

 private:
  template <typename Event, typename Visitor>
  static bool deliver_as(uint32_t code, FieldCursor in, Visitor& visitor) {
    if constexpr (Takes<Visitor, Event>) {
      if (code == Event::kCode) visitor.on(Event::decode(in));
    }
    return code == Event::kCode;
  }
};

struct Decoder {
  uint64_t now = 0;
  uint32_t depth = 0;
  // The visitor was not told of `hidden` frames, because they were omitted or too deep. They lie on
  // top of the first `floor` frames, and their exits are swallowed.
  uint32_t floor = 0;
  uint64_t hidden = 0;
  uint64_t faults = 0;  // Exits without a frame, and frames past the limit.

  // `continues` says that the previous chunk was the one before this in its stream. If it was not,
  // the time between them is left out and the stack is taken from this chunk.
  template <typename Visitor>
  void decode(const Word* next, const Word* end, uint64_t start_ticks, bool continues,
              uint32_t site_count, Visitor& visitor) {
    if (!continues) {
      unwind(kSuspend, visitor);
    } else if (start_ticks > now) {
      visitor.advance(start_ticks - now);
    }
    now = start_ticks;
    while (next != end) {
      if constexpr (requires { typename Visitor::Run; }) {
        next = decode_calls<typename Visitor::Run>(next, end, site_count, visitor);
      } else {
        next = decode_calls<Visitor&>(next, end, site_count, visitor);
      }
      if (next != end) next = decode_other(next, end, start_ticks, continues, site_count, visitor);
    }
  }

  template <typename Visitor>
  void unwind(Code how, Visitor& visitor) {
    for (; depth; --depth) visitor.leave(how);
    floor = 0;
    hidden = 0;
  }

 private:
  // Decodes entries, exits and tallies until another word comes. The loop keeps its state in
  // registers, and a visitor that has a nested class `Run` is used through that, to do the same.
  template <typename Run, typename Visitor>
  TICKTREE_OUT_OF_LINE const Word* decode_calls(const Word* next, const Word* end,
                                                uint32_t site_count, Visitor& whole) {
    Run visitor(whole);
    uint64_t time = now;
    uint32_t above_floor = depth - floor;
    // Near the limit of depth, entries are left to `decode_other`.
    const uint32_t sites =
        static_cast<size_t>(end - next) < kMaxDepth - depth ? site_count - kFirstSite : 0;
    for (; next != end; ++next) {
      const Word word = *next;
      const uint32_t code = word >> kTimeBits;
      const Word ticks = (word - static_cast<Word>(time)) & kTimeMask;
      if (code - kFirstSite < sites) {
        time += ticks;
        visitor.advance(ticks);
        if constexpr (requires { visitor.call(code, ticks); }) {
          if (next + 1 != end && next[1] >> kTimeBits == kExit) {
            const Word inside = (*++next - word) & kTimeMask;
            time += inside;
            visitor.call(code, inside);
            continue;
          }
        }
        ++above_floor;
        visitor.enter(code);
      } else if (code == kExit && above_floor) {
        --above_floor;
        time += ticks;
        visitor.advance(ticks);
        visitor.leave(kExit);
      } else if (word - kTallyTag < kFieldTag - kTallyTag) {
        if constexpr (requires { visitor.tally(code); })
          visitor.tally(known_site(word - kTallyTag, site_count));
      } else {
        break;
      }
    }
    now = time;
    depth = floor + above_floor;
    return next;
  }

  template <typename Visitor>
  const Word* decode_other(const Word* next, const Word* end, uint64_t start_ticks, bool continues,
                           uint32_t site_count, Visitor& visitor) {
    const Word word = *next++;
    if (word >= kFieldTag || word <= kTimeMask) return next;  // Left by an interrupted hook.
    const uint32_t code = word >> kTimeBits;
    if (has_payload(code)) return decode_payload(word, next, end, continues, visitor);
    Fields fields = {};
    next = read_fields(next, end, fields);
    const FieldCursor in(fields, site_count);

    if (code == kClock) {
      const event::Clock clock = event::Clock::decode(in);
      const uint64_t time =
          ((start_ticks >> kTimeBits) + clock.high_bits) << kTimeBits | (word & kTimeMask);
      const uint64_t passed = time > now ? time - now : 0;
      const uint64_t ours = clock.runtime_ticks < passed ? clock.runtime_ticks : passed;
      visitor.advance(passed - ours);
      visitor.overhead(ours);
      now = time;
      return next;
    }
    const Word ticks = (word - static_cast<Word>(now)) & kTimeMask;
    now += ticks;
    visitor.advance(ticks);

    if (code >= kFirstSite) {
      if (push()) visitor.enter(known_site(code, site_count));
    } else if (code == kExit || code == kRepairedExit || code == kSuspend) {
      if (pop()) visitor.leave(static_cast<Code>(code));
    } else if (code == kResume || (code == kRestate && !continues)) {
      const event::Resume frame = event::Resume::decode(in);
      if (push()) visitor.resume(frame.site, frame.age);
    } else if (code == kOmitted) {
      const event::Omitted omitted = event::Omitted::decode(in);
      if (!continues && omitted.frames && !hidden && push()) {
        visitor.resume(kOmittedSite, 0);
        hidden = omitted.frames - 1;
        floor = hidden ? depth : 0;
      }
    } else {
      VisitedEvents<EventDispatch>::deliver(code, in, visitor);
    }
    return next;
  }

  template <typename Visitor>
  const Word* decode_payload(Word word, const Word* next, const Word* end, bool continues,
                             Visitor& visitor) {
    PayloadWords words = {next, next};
    while (words.end != end && *words.end >= kFieldTag) ++words.end;
    const auto deliver = [&](const auto& event) {
      if constexpr (requires { visitor.on(event); }) visitor.on(event);
    };
    const uint32_t code = word >> kTimeBits;
    if (code == kLoggedText) {
      const Word ticks = (word - static_cast<Word>(now)) & kTimeMask;
      now += ticks;
      visitor.advance(ticks);
      deliver(event::LoggedText{words});
    } else if (depth > floor && code == kResult) {
      deliver(event::Result{words});
    } else if (depth > floor && (code == kArguments || !continues)) {
      deliver(event::Arguments{words});
    }
    return words.end;
  }

  static const Word* read_fields(const Word* next, const Word* end, Fields& fields) {
    size_t index = 0;
    uint64_t value = 0;
    for (unsigned shift = 0; next != end && *next >= kFieldTag; ++next) {
      if (shift < 64) value |= uint64_t{*next & (kFieldContinues - 1)} << shift;
      if (index < kMaxFields) fields.values[index] = value;
      const bool more = *next & kFieldContinues;
      shift = more ? shift + kFieldBits : 0;
      value = more ? value : 0;
      index += !more;
    }
    return next;
  }

  bool push() {
    if (depth < kMaxDepth) {
      ++depth;
      return true;
    }
    floor = depth;
    ++hidden;
    ++faults;
    return false;
  }

  bool pop() {
    if (depth > floor) {
      --depth;
      return true;
    }
    if (!hidden) {
      ++faults;
    } else if (--hidden == 0) {
      floor = 0;
    }
    return false;
  }
};

}  // namespace ticktree::format
