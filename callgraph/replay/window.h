// Stands between a decoder and its visitor, and passes on only what happens between two ticks.
// Calls that are open at either edge are resumed and suspended there.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "trace/format/decoder.h"

namespace ticktree::callgraph {

// With both ends in it.
struct TickRange {
  std::uint64_t from;
  std::uint64_t to;
};

template <typename Visitor>
class Window {
 public:
  Window(Visitor& visitor, std::uint64_t from, std::uint64_t to)
      : visitor_(visitor), from_(from), to_(to) {}

  void jump_to(std::uint64_t ticks) {
    now_ = last_event_ = ticks;
    if (phase_ == kInside) visitor_.jump_to(ticks);
    advance(0);
  }
  void advance(std::uint64_t ticks) {
    pass(ticks, [this](std::uint64_t inside) { visitor_.advance(inside); });
  }
  void overhead(std::uint64_t ticks) {
    pass(ticks, [this](std::uint64_t inside) { visitor_.overhead(inside); });
  }
  void enter(std::uint32_t site) {
    if (admits_event()) visitor_.enter(site);
    frames_.push_back(site);
  }
  void resume(std::uint32_t site, std::uint64_t age) {
    if (admits_event()) visitor_.resume(site, age && age - 1 <= now_ - from_ ? age : 0);
    frames_.push_back(site);
  }
  void leave(format::Code how) {
    if (admits_event()) visitor_.leave(how);
    frames_.pop_back();
    if (!early_arguments_.empty()) early_arguments_.erase(frames_.size());
  }
  void tally(std::uint32_t site) {
    if constexpr (requires { visitor_.tally(site); }) {
      if (phase_ == kInside) visitor_.tally(site);
    }
  }
  template <typename Event>
  void on(const Event& event) {
    if (admits_event()) pass_on(event);
  }
  void on(const format::event::Arguments& words) {
    if (admits_event()) pass_on(words);
    if (format::Takes<Visitor, format::event::Arguments> && phase_ == kBefore)
      early_arguments_[frames_.size() - 1].assign(words.begin, words.end);
  }
  void on(const format::event::OffCpu& off) {
    if (phase_ == kInside || phase_ == kEnding) pass_on(part_inside(off));
    admits_event();
  }

  bool is_past() const { return phase_ == kPast; }

 private:
  // kEnding lasts from the window's end to the next event, which may be an OffCpu that says how the
  // window's last stretch was spent.
  enum Phase { kBefore, kInside, kEnding, kPast };

  bool admits_event() {
    last_event_ = now_;
    if (phase_ == kEnding) {
      phase_ = kPast;
      for (std::size_t i = 0; i < frames_.size(); ++i) visitor_.leave(format::kSuspend);
    }
    return phase_ == kInside;
  }

  template <typename Event>
  void pass_on(const Event& event) {
    if constexpr (format::Takes<Visitor, Event>) visitor_.on(event);
  }

  // Time off the processor is taken to be spread evenly since the event before.
  format::event::OffCpu part_inside(const format::event::OffCpu& off) const {
    const std::uint64_t begin = std::max(last_event_, from_);
    const std::uint64_t end = std::max(std::min(now_, to_), begin);
    if (now_ <= last_event_ || end - begin >= now_ - last_event_) return off;
    const double share = static_cast<double>(end - begin) / static_cast<double>(now_ - last_event_);
    const auto part = [share](std::uint64_t time) {
      return static_cast<std::uint64_t>(share * static_cast<double>(time % (1ULL << 62)));
    };
    return {part(off.blocked_ns), part(off.preempted_ns)};
  }

  template <typename Forward>
  void pass(std::uint64_t ticks, Forward forward) {
    const std::uint64_t start = std::max(now_, from_);
    now_ += ticks;
    if (phase_ == kBefore && now_ >= from_) {
      phase_ = kInside;
      visitor_.jump_to(start);
      // With no age: a call that is not wholly inside has no duration here.
      for (std::size_t depth = 0; depth < frames_.size(); ++depth) {
        visitor_.resume(frames_[depth], 0);
        if (const auto kept = early_arguments_.extract(depth)) {
          const std::vector<format::Word>& words = kept.mapped();
          pass_on(format::event::Arguments{{words.data(), words.data() + words.size()}});
        }
      }
    }
    if (phase_ != kInside) return;
    forward(std::min(now_, std::max(to_, start)) - std::min(start, now_));
    if (now_ > to_) phase_ = kEnding;
  }

  Visitor& visitor_;
  std::uint64_t from_;
  std::uint64_t to_;
  std::uint64_t now_ = 0;
  std::uint64_t last_event_ = 0;
  Phase phase_ = kBefore;
  std::vector<std::uint32_t> frames_;
  std::map<std::size_t, std::vector<format::Word>> early_arguments_;  // Of open calls, by depth.
};

}  // namespace ticktree::callgraph
