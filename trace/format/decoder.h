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
  static TICKTREE_HOT_INLINE void deliver(uint32_t code, FieldCursor in, Visitor& visitor) {
    static_cast<void>((deliver_as<Events>(code, in, visitor) || ...));
  }

 private:
  template <typename Event, typename Visitor>
  static TICKTREE_HOT_INLINE bool deliver_as(uint32_t code, FieldCursor in, Visitor& visitor) {
    if constexpr (Takes<Visitor, Event>) {
      if (code == Event::kCode) {
        visitor.on(Event::decode(in));
        return true;
      }
    }
    return false;
  }
};

// Takes a stretch of entries, exits and tallies to a visitor, and follows its time and depth. A
// visitor that follows those anyway has a nested class `Run` to take this one's place.
template <typename Visitor>
class PlainRun {
 public:
  // So many of the open frames can be left.
  PlainRun(Visitor& visitor, uint32_t frames) : visitor_(visitor), frames_(frames) {}

  TICKTREE_HOT_INLINE void advance(uint64_t ticks) {
    elapsed_ += ticks;
    visitor_.advance(ticks);
  }
  TICKTREE_HOT_INLINE void enter(uint32_t site) {
    ++frames_;
    visitor_.enter(site);
  }
  TICKTREE_HOT_INLINE void leave(Code how) {
    --frames_;
    visitor_.leave(how);
  }
  TICKTREE_HOT_INLINE void call(uint32_t site, uint64_t ticks) {
    elapsed_ += ticks;
    if constexpr (requires { visitor_.call(site, ticks); }) {
      visitor_.call(site, ticks);
    } else {
      visitor_.enter(site);
      visitor_.advance(ticks);
      visitor_.leave(kExit);
    }
  }
  TICKTREE_HOT_INLINE void tally([[maybe_unused]] uint32_t site) {
    if constexpr (requires { visitor_.tally(site); }) visitor_.tally(site);
  }

  bool can_leave() const { return frames_; }
  uint32_t frames() const { return frames_; }
  uint64_t elapsed() const { return elapsed_; }

 private:
  Visitor& visitor_;
  uint32_t frames_;
  uint64_t elapsed_ = 0;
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
  template <Stamps kStamps = Stamps::kAbsolute, typename Visitor>
  void decode(const Word* next, const Word* end, uint64_t start_ticks, bool continues,
              uint32_t site_count, Visitor& visitor) {
    if (!continues) {
      unwind(kSuspend, visitor);
    } else if (start_ticks > now) {
      visitor.advance(start_ticks - now);
    }
    now = start_ticks;
    // What the next relative stamp counts from. It is `now`, but after a word whose time is
    // ignored.
    Word stamp = 0;
    while (next != end) {
      if (is_of_call(*next) && (kStamps == Stamps::kAbsolute || !((stamp ^ now) & kTimeMask))) {
        if constexpr (requires { typename Visitor::Run; }) {
          next = decode_calls<kStamps, typename Visitor::Run>(next, end, site_count, visitor);
        } else {
          next = decode_calls<kStamps, PlainRun<Visitor>>(next, end, site_count, visitor);
        }
        if (next == end) break;
        stamp = static_cast<Word>(now);
      }
      Word word = *next++;
      if (kStamps == Stamps::kRelative && word < kTallyTag)
        word = stamp = event_word(word >> kTimeBits, stamp + word);
      next = decode_other(word, next, end, start_ticks, continues, site_count, visitor);
    }
  }

  template <typename Visitor>
  void unwind(Code how, Visitor& visitor) {
    for (; depth; --depth) visitor.leave(how);
    floor = 0;
    hidden = 0;
  }

 private:
  template <Stamps kStamps>
  static TICKTREE_HOT_INLINE Word ticks_between(Word earlier, Word later) {
    return (kStamps == Stamps::kRelative ? later : later - earlier) & kTimeMask;
  }

  static bool is_of_call(Word word) {
    return word >> kTimeBits == kExit || word >> kTimeBits >= kFirstSite;
  }

  // Decodes entries, exits and tallies until another word comes, or the last two. The loop keeps
  // its state in registers, and so does `Run`.
  template <Stamps kStamps, typename Run, typename Visitor>
  TICKTREE_OUT_OF_LINE const Word* decode_calls(const Word* next, const Word* end,
                                                uint32_t site_count, Visitor& visitor) {
    Run run(visitor, depth - floor);
    auto before = static_cast<Word>(now);  // Only its low bits matter.
    // Near the limit of depth, entries are left to `decode_other`.
    const uint32_t sites =
        static_cast<size_t>(end - next) < kMaxDepth - depth ? site_count - kFirstSite : 0;
    // Words are read ahead of the tree's stores, which a later load may have to wait for.
    Word ahead = *next;
    for (const Word* const last = end - 2; next < last; ++next) {
      const Word word = ahead;
      ahead = next[1];
      const uint32_t code = word >> kTimeBits;
      if (code - kFirstSite < sites) [[likely]] {
        if (ahead - (kExit << kTimeBits) <= kTimeMask) [[likely]] {
          const Word exit = ahead;
          ahead = (++next)[1];
          run.advance(ticks_between<kStamps>(before, word));
          run.call(code, ticks_between<kStamps>(word, exit));
          before = exit;
        } else {
          run.advance(ticks_between<kStamps>(before, word));
          before = word;
          run.enter(code);
        }
      } else if (code == kExit && run.can_leave()) [[likely]] {
        run.advance(ticks_between<kStamps>(before, word));
        before = word;
        run.leave(kExit);
      } else if (is_tally(word)) {
        run.tally(known_site(word - kTallyTag, site_count));
      } else {
        break;
      }
    }
    now += run.elapsed();
    depth = floor + run.frames();
    return next;
  }

  template <typename Visitor>
  TICKTREE_HOT_INLINE const Word* decode_other(Word word, const Word* next, const Word* end,
                                               uint64_t start_ticks, bool continues,
                                               uint32_t site_count, Visitor& visitor) {
    if (word - (kTimeMask + 1) >= kTallyTag - (kTimeMask + 1)) [[unlikely]] {
      if (is_tally(word))
        PlainRun<Visitor>(visitor, 0).tally(known_site(word - kTallyTag, site_count));
      return next;  // Any other word without a code was left by an interrupted hook.
    }
    const uint32_t code = word >> kTimeBits;
    const Word* const fields = next;
    while (next != end && *next >= kFieldTag) ++next;
    if (has_payload(code)) [[unlikely]] {
      decode_payload(word, {fields, next}, continues, visitor);
      return next;
    }
    const FieldCursor in(fields, next, site_count);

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
  void decode_payload(Word word, PayloadWords words, bool continues, Visitor& visitor) {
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
