// Turns the chunks of one stream into calls on a visitor:
//
//   advance(ticks)            the program ran for so long
//   overhead(ticks)           the runtime did
//   enter(site)
//   resume(site, age)         a frame is back, or is first seen; age is 1 + ticks since entry, or 0
//   leave(code)               kExit, kRepairedExit or kSuspend
//   tally(site)               a muted call; only if the visitor has it
//   call(site, ticks)         enter, advance and leave in one; likewise
//   note(code, fields)        everything else, known or not
//
// Whatever the words are, the visitor sees time run forwards, sites below the given count, no
// leave without a frame, and no more than kMaxDepth frames.
#pragma once

#include "trace/format/events.h"
#include "trace/format/inlining.h"

namespace ticktree::format {

constexpr uint32_t kMaxDepth = 1U << 22;

struct Decoder {
  uint64_t now = 0;
  uint32_t depth = 0;
  // `hidden` frames lie above depth `floor` that the visitor was not told of.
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
  // The common words, in a loop that keeps its state in registers. So can a visitor's `Run`.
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
        const uint32_t site = word - kTallyTag;
        if constexpr (requires { visitor.tally(site); })
          visitor.tally(site >= kFirstSite && site < site_count ? site : kUnknownSite);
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
    Fields fields = {};
    next = read_fields(next, end, fields);

    if (code == kClock) {
      const uint64_t time =
          ((start_ticks >> kTimeBits) + fields[0]) << kTimeBits | (word & kTimeMask);
      const uint64_t passed = time > now ? time - now : 0;
      const uint64_t ours = fields[1] < passed ? fields[1] : passed;
      visitor.advance(passed - ours);
      visitor.overhead(ours);
      now = time;
      return next;
    }
    const Word ticks = (word - static_cast<Word>(now)) & kTimeMask;
    now += ticks;
    visitor.advance(ticks);

    const auto known = [site_count](uint64_t site) {
      return site >= kFirstSite && site < site_count ? static_cast<uint32_t>(site) : kUnknownSite;
    };
    if (code >= kFirstSite) {
      if (push()) visitor.enter(known(code));
    } else if (code <= kSuspend) {
      if (pop()) visitor.leave(static_cast<Code>(code));
    } else if (code == kResume || (code == kRestate && !continues)) {
      if (push()) visitor.resume(known(fields[0]), fields[1]);
    } else if (code == kOmitted) {
      if (!continues && fields[0] && !hidden && push()) {
        visitor.resume(kOmittedSite, 0);
        hidden = fields[0] - 1;
        floor = hidden ? depth : 0;
      }
    } else if (code != kRestate) {
      fields.values[0] = known(fields[0]);
      visitor.note(code, fields);
    }
    return next;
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
