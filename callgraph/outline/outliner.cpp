#include "callgraph/outline/outliner.h"

#include <algorithm>
#include <array>
#include <span>
#include <unordered_map>
#include <utility>

#include "trace/format/decoder.h"
#include "trace/format/values.h"

namespace ticktree::callgraph {
namespace {

using format::Word;
namespace event = format::event;

constexpr std::uint64_t kAlwaysKept = UINT64_MAX;
constexpr std::uint64_t kLargestGrain = std::uint64_t{1} << 63;

bool ends_call(std::uint32_t code) { return code <= format::kSuspend; }

void append_event(std::vector<Word>& words, std::uint32_t code, std::uint64_t ticks,
                  format::Fields fields = {}) {
  words.push_back(format::event_word(code, ticks));
  while (fields.size && !fields.values[fields.size - 1]) --fields.size;
  for (std::size_t i = 0; i < fields.size; ++i) {
    std::array<Word, 3> parts{};
    words.insert(words.end(), parts.data(), format::encode_field(parts.data(), fields.values[i]));
  }
}

// Without their arguments: an outline holds none of the program's data.
std::vector<Word> restated_calls(const Events& events) {
  std::vector<Word> words;
  std::uint32_t code = 0;
  for (const Word word : std::span(events.begin, events.end)) {
    if (word < format::kFieldTag) code = word >> format::kTimeBits;
    if (code == format::kRestatedArguments) continue;
    if (code != format::kRestate && code != format::kOmitted) break;
    words.push_back(word);
  }
  return words;
}

}  // namespace

Events events_of(const trace::Outline& outline, std::uint32_t sequence) {
  return {{.start_ticks = outline.start_ticks, .sequence = sequence},
          outline.words.data(),
          outline.words.data() + outline.words.size()};
}

// A visitor of the decoder.
struct Outliner::Visitor {
  void advance(std::uint64_t ticks) { self.now_ += ticks; }
  void overhead(std::uint64_t ticks) {
    self.now_ += ticks;
    self.work_.pause_ticks += ticks;
  }
  void tally(std::uint32_t /*site*/) { ++self.work_.tallies; }

  void enter(std::uint32_t site) {
    self.open_.push_back(self.events_.size());
    self.events_.push_back({self.now_, self.work_, 0, site});
    ++self.work_.entries;
  }
  void resume(std::uint32_t site, std::uint64_t age) {
    self.open_.push_back(self.events_.size());
    self.events_.push_back({self.now_, self.work_, 0, format::kResume, site, age});
  }

  void leave(format::Code how) {
    std::uint64_t weight = kAlwaysKept;  // If it began before these events.
    if (!self.open_.empty()) {
      const std::size_t index = self.open_.back();
      self.open_.pop_back();
      Event& entry = self.events_[index];
      weight = entry.weight = std::max(entry.weight, weight_of(entry.ticks, self.now_));
      if (weight < self.call_grain_ && index + 1 == self.events_.size()) {
        self.events_.pop_back();
        self.last_exit_ticks_ = self.now_;
        self.work_.exits += how == format::kExit;
        return;
      }
    }
    keep_exit(how, weight);
  }

  // Most calls make none, and are left out.
  TICKTREE_HOT_INLINE void call(std::uint32_t site, std::uint64_t ticks) {
    if (weight_of(self.now_, self.now_ + ticks) >= self.call_grain_) [[unlikely]] {
      enter(site);
      advance(ticks);
      return leave(format::kExit);
    }
    self.last_exit_ticks_ = self.now_ += ticks;
    ++self.work_.entries;
    ++self.work_.exits;
  }

  void on(const event::Value& value) {
    keep({self.now_, self.work_, kAlwaysKept, format::kValue, value.site, value.bits, value.type});
  }
  void on(const event::Marker& marker) {
    keep({self.now_, self.work_, kAlwaysKept, format::kMarker, marker.site,
          static_cast<std::uint64_t>(marker.color)});
  }
  void on(const event::Skipped& hooks) {
    self.work_.entries += hooks.entries;
    self.work_.exits += hooks.exits;
    self.work_.tallies += hooks.tallies;
  }

  // Two moments lie in different cells at every grain up to the highest bit in which they differ.
  TICKTREE_HOT_INLINE std::uint64_t weight_of(std::uint64_t begin, std::uint64_t end) const {
    const TickRange window = self.limits_.window;
    if (end < window.from || begin > window.to) return 0;
    if (begin < window.from || end > window.to) return kAlwaysKept;
    return (begin ^ end) | (self.last_exit_ticks_ ^ end) | 1;
  }

  TICKTREE_OUT_OF_LINE void keep_exit(format::Code how, std::uint64_t weight) {
    if (!self.open_.empty()) {
      std::uint64_t& callers = self.events_[self.open_.back()].weight;
      callers = std::max(callers, weight);
    }
    const Event exit = {self.now_, self.work_, weight, how};
    self.last_exit_ticks_ = self.now_;
    self.work_.exits += how == format::kExit;
    keep(exit);
  }

  void keep(const Event& kept) {
    self.events_.push_back(kept);
    if (self.events_.size() > self.thin_at_) self.thin();
  }

  Outliner& self;
};

Outliner::Outliner(const OutlineLimits& limits)
    : limits_(limits),
      call_grain_(limits.keeps_calls ? 1 : kLargestGrain),
      thin_at_(4 * limits.most_calls) {}

void Outliner::decode(const Events& events) {
  const std::uint64_t start = events.header.start_ticks;
  if (!outline_.chunks) {
    outline_.start_ticks = now_ = start;
    outline_.words = restated_calls(events);
  }
  now_ = std::max(now_, start);
  // As if deep in a stream that goes on: the exits of earlier calls are then all passed on, and the
  // restated calls are not.
  format::Decoder decoder = {.now = start, .depth = format::kMaxDepth / 2};
  Visitor visitor = {*this};
  decoder.decode(events.begin, events.end, start, true, format::kSiteLimit, visitor);
}

void Outliner::add(const Events& events) {
  decode(events);
  ++outline_.chunks;
}

void Outliner::add(const trace::Outline& outline) {
  decode(events_of(outline, 0));
  outline_.chunks += outline.chunks;
  if (outline.start_ticks <= limits_.window.to && outline.end_ticks >= limits_.window.from)
    outline_.grain = std::max(outline_.grain, outline.grain);
}

// Returns how many calls are left that a larger grain could drop.
std::size_t Outliner::drop_calls() {
  std::size_t kept = 0;
  std::size_t calls = 0;
  auto open = open_.begin();
  for (std::size_t i = 0; i < events_.size(); ++i) {
    const Event& each = events_[i];
    const bool is_open = open != open_.end() && *open == i;
    if (!is_open && each.weight < call_grain_) continue;
    if (is_open) *open++ = kept;
    calls += ends_call(each.code) && each.weight != kAlwaysKept;
    events_[kept++] = each;
  }
  events_.resize(kept);
  return calls;
}

// Marks values and markers for `drop_calls` to drop. Returns how many stay within the window.
std::size_t Outliner::drop_notes() {
  struct Cell {
    std::uint64_t number = 0;
    std::array<Event*, 3> kept{};  // The lowest, the highest and the last.
  };
  std::unordered_map<std::uint32_t, Cell> cells;  // By site.
  std::size_t count = 0;
  const auto is_inside = [this](const Event& note) {
    return note.ticks >= limits_.window.from && note.ticks <= limits_.window.to;
  };
  const auto close = [&](const Cell& cell) {
    for (Event* note : cell.kept) {
      if (note && !std::exchange(note->weight, kAlwaysKept)) count += is_inside(*note);
    }
  };
  const auto number_of = [](const Event* note) { return format::Number{note->type, note->number}; };
  for (Event& note : events_) {
    if (!note.is_note() || !note.weight) continue;
    if (note_grain_ == 1 && is_inside(note)) {
      ++count;
      continue;
    }
    note.weight = 0;
    // A plot needs the value that it starts the window with. No marker outside is of use.
    if (note.ticks > limits_.window.to || (note.code == format::kMarker && !is_inside(note)))
      continue;
    const std::uint64_t number = is_inside(note) ? note.ticks / note_grain_ + 1 : 0;
    Cell& cell = cells[note.site];
    if (!cell.kept[0] || cell.number != number) {
      close(cell);
      cell = {number, {&note, &note, &note}};
    } else if (note.code == format::kValue) {
      if (number_of(&note) < number_of(cell.kept[0])) cell.kept[0] = &note;
      if (number_of(cell.kept[1]) < number_of(&note)) cell.kept[1] = &note;
      cell.kept[2] = &note;
    }
  }
  for (const auto& [site, cell] : cells) close(cell);
  return count;
}

void Outliner::thin() {
  const std::uint64_t from = std::max(outline_.start_ticks, limits_.window.from);
  const std::uint64_t length = std::max(std::min(now_, limits_.window.to), from) - from;
  const auto is_too_fine = [&](std::uint64_t grain, std::size_t count) {
    const std::uint64_t cells = count > 16 * limits_.most_calls ? 1 : limits_.least_cells;
    return count > limits_.most_calls && grain <= length / cells / 2;
  };
  while (is_too_fine(note_grain_, drop_notes())) note_grain_ *= 2;
  while (is_too_fine(call_grain_, drop_calls())) call_grain_ *= 2;
  thin_at_ = 2 * std::max(events_.size(), 2 * limits_.most_calls);
}

trace::Outline Outliner::finish(bool restates) {
  thin();
  std::vector<Word>& words = outline_.words;
  if (!restates) words.clear();
  std::uint64_t time = outline_.start_ticks;
  Work told;
  const auto catch_up = [&](std::uint64_t ticks, const Work& work, bool is_end) {
    const std::uint64_t pause = work.pause_ticks - told.pause_ticks;
    if (is_end || pause || ticks - time > format::kTimeMask)
      append_event(words, format::kClock, ticks,
                   event::Clock{format::clock_field(ticks, outline_.start_ticks), pause}.encode());
    const event::Skipped hooks = {work.entries - told.entries, work.exits - told.exits,
                                  work.tallies - told.tallies};
    if (hooks.entries || hooks.exits || hooks.tallies)
      append_event(words, format::kSkipped, ticks, hooks.encode());
    time = ticks;
    told = work;
  };
  for (const Event& each : events_) {
    catch_up(each.ticks, each.before, false);
    told.entries += each.code >= format::kFirstSite;
    told.exits += each.code == format::kExit;
    append_event(words, each.code, each.ticks,
                 each.code == format::kValue
                     ? event::Value{each.site, each.type, each.number}.encode()
                 : each.code == format::kMarker
                     ? event::Marker{each.site, static_cast<std::int32_t>(each.number)}.encode()
                 : each.code == format::kResume ? event::Resume{each.site, each.number}.encode()
                                                : format::Fields{});
  }
  catch_up(now_, work_, true);
  words.shrink_to_fit();
  outline_.end_ticks = now_;
  const std::uint64_t grain = std::max(limits_.keeps_calls ? call_grain_ : 1, note_grain_);
  if (grain > 1) outline_.grain = std::max(outline_.grain, grain);
  return std::move(outline_);
}

}  // namespace ticktree::callgraph
