#include "trace/planes.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "trace/format/inlining.h"

namespace ticktree::trace {
namespace {

using format::kTimeMask;
using format::load_unaligned;
using format::Stamps;
using format::Word;

constexpr unsigned kSlots = 253;
constexpr std::uint8_t kSameField = 253;
constexpr std::uint8_t kField = 254;
constexpr std::uint8_t kLiteral = 255;

TICKTREE_HOT_INLINE void store(std::uint8_t* to, Word word) { std::memcpy(to, &word, sizeof word); }

// The last field in each place after each code. Packing and unpacking keep it in step.
class LastFields {
 public:
  static unsigned first_after(Word event) { return (event >> format::kTimeBits) * 16; }
  TICKTREE_HOT_INLINE Word& operator[](unsigned place) { return fields_[place % fields_.size()]; }

 private:
  std::array<Word, 256> fields_{};
};

// Finds a symbol's slot. It may forget one, which then takes a second slot.
class SlotFinder {
 public:
  SlotFinder() { symbols_.fill(format::kFieldTag); }  // No symbol is a field.

  // kLiteral if the symbol is new.
  TICKTREE_HOT_INLINE std::uint8_t find_or_add(Word symbol) {
    std::uint8_t& slot = slots_[symbol * 0x9E3779B1U >> (32 - kHashBits)];
    if (symbols_[slot] == symbol) [[likely]]
      return slot;
    symbols_[slot = static_cast<std::uint8_t>(added_++ % kSlots)] = symbol;
    return kLiteral;
  }

 private:
  static constexpr unsigned kHashBits = 14;

  std::array<std::uint8_t, 1U << kHashBits> slots_{};
  std::array<Word, 256> symbols_{};
  unsigned added_ = 0;
};

// The symbols by slot, in the parts from which a word takes the fewest steps to make.
template <Stamps kStamps>
class SlotTable {
 public:
  std::uint8_t add(Word symbol) {
    const unsigned slot = added_++ % kSlots;
    masks_[slot] = kStamps == Stamps::kRelative || format::is_tally(symbol) ? 0 : kTimeMask;
    deltas_[slot] = symbol & masks_[slot];
    codes_[slot] = symbol & ~masks_[slot];
    return static_cast<std::uint8_t>(slot);
  }

  // Only the low bits of `time` matter.
  TICKTREE_HOT_INLINE Word word(std::size_t slot, std::uint8_t ticks, Word& time) const {
    if constexpr (kStamps == Stamps::kRelative) return codes_[slot] | ticks;
    time += deltas_[slot] + ticks;
    return codes_[slot] | (time & masks_[slot]);
  }

 private:
  std::array<Word, 256> codes_{};
  std::array<Word, 256> deltas_{};
  std::array<Word, 256> masks_{};
  unsigned added_ = 0;
};

// Whether none of eight symbols is a mark.
TICKTREE_HOT_INLINE bool are_slots(std::uint64_t symbols) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  return !(((symbols & 0x7F * kOnes) + (256 - kSlots) * kOnes) & symbols & 0x80 * kOnes);
}

// What is left of a plane.
struct Rest {
  explicit Rest(const Bytes& plane) : next(plane.data()), end(next + plane.size()) {}
  TICKTREE_HOT_INLINE std::size_t size() const { return static_cast<std::size_t>(end - next); }
  TICKTREE_HOT_INLINE Word take_word() {
    return load_unaligned<Word>((next += sizeof(Word)) - sizeof(Word));
  }

  const std::uint8_t* next;
  const std::uint8_t* end;
};

// Joins whole groups of eight words, up to the first that has a mark. Returns how many words.
template <Stamps kStamps, std::size_t... kInGroup>
TICKTREE_OUT_OF_LINE std::size_t join_groups(const SlotTable<kStamps>& table,
                                             const std::uint8_t* symbols, const std::uint8_t* ticks,
                                             std::size_t most, Word& whole_time,
                                             std::uint8_t* words,
                                             std::index_sequence<kInGroup...> /*unrolled*/) {
  Word time = whole_time;
  std::size_t at = 0;
  for (most -= most % 8; at != most && are_slots(load_unaligned<std::uint64_t>(symbols + at));
       at += 8)
    (store(words + (at + kInGroup) * sizeof(Word),
           table.word(symbols[at + kInGroup], ticks[at + kInGroup], time)),
     ...);
  whole_time = time;
  return at;
}

template <Stamps kStamps>
bool join_as(const Planes& planes, std::uint8_t* words) {
  Rest symbols(planes[kSymbols]);
  Rest ticks(planes[kTicks]);
  Rest literals(planes[kLiterals]);
  Rest fields(planes[kFields]);
  SlotTable<kStamps> table;
  LastFields last_fields;
  Word time = 0;
  unsigned place = 0;
  while (symbols.size()) {
    if (symbols.size() >= 8 && are_slots(load_unaligned<std::uint64_t>(symbols.next))) {
      const std::size_t count =
          join_groups(table, symbols.next, ticks.next, std::min(symbols.size(), ticks.size()), time,
                      words, std::make_index_sequence<8>());
      if (!count) return false;
      symbols.next += count;
      ticks.next += count;
      words += count * sizeof(Word);
      place = LastFields::first_after(load_unaligned<Word>(words - sizeof(Word)));
    }
    for (const std::uint8_t* const stop = symbols.next + std::min<std::size_t>(symbols.size(), 8);
         symbols.next != stop; ++symbols.next, words += sizeof(Word)) {
      std::uint8_t slot = *symbols.next;
      if (slot >= kSlots) {
        if (slot != kLiteral) {
          Word& last = last_fields[place++];
          if (slot == kField) {
            if (fields.size() < sizeof(Word)) return false;
            last += fields.take_word();
          }
          store(words, last);
          continue;
        }
        if (literals.size() < sizeof(Word)) return false;
        slot = table.add(literals.take_word());
      }
      if (!ticks.size()) return false;
      const Word word = table.word(slot, *ticks.next++, time);
      store(words, word);
      place = LastFields::first_after(word);
    }
  }
  return true;
}

}  // namespace

std::array<std::size_t, 4> split(const std::uint8_t* words, std::size_t count, Planes& planes) {
  for (Bytes& plane : planes) plane.resize(std::max(plane.size(), 4 * count + 4));
  std::uint8_t* const symbols = planes[kSymbols].data();
  std::uint8_t* ticks = planes[kTicks].data();
  std::uint8_t* literals = planes[kLiterals].data();
  std::uint8_t* fields = planes[kFields].data();
  SlotFinder slots;
  LastFields last_fields;
  Word time = 0;
  unsigned place = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto word = load_unaligned<Word>(words + i * sizeof(Word));
    if (word >= format::kFieldTag) {
      Word& last = last_fields[place++];
      const Word difference = word - last;
      last = word;
      store(fields, difference);
      fields += difference ? sizeof difference : 0;
      symbols[i] = difference ? kField : kSameField;
      continue;
    }
    Word symbol = word;
    Word delta = 0;
    if (!format::is_tally(word)) [[likely]] {
      delta = (word - time) & kTimeMask;
      symbol = (word & ~kTimeMask) | (delta & ~0xFFU);
      time = word;
    }
    place = LastFields::first_after(word);
    *ticks++ = static_cast<std::uint8_t>(delta);
    const std::uint8_t slot = slots.find_or_add(symbol);
    symbols[i] = slot;
    if (slot == kLiteral) [[unlikely]] {
      store(literals, symbol);
      literals += sizeof symbol;
    }
  }
  return {count, static_cast<std::size_t>(ticks - planes[kTicks].data()),
          static_cast<std::size_t>(literals - planes[kLiterals].data()),
          static_cast<std::size_t>(fields - planes[kFields].data())};
}

bool join(const Planes& planes, std::uint8_t* words, Stamps stamps) {
  return stamps == Stamps::kRelative ? join_as<Stamps::kRelative>(planes, words)
                                     : join_as<Stamps::kAbsolute>(planes, words);
}

bool join_hashed(const Planes& planes, std::uint8_t* words) {
  Rest ticks(planes[kTicks]);
  Rest literals(planes[kLiterals]);
  Rest fields(planes[kFields]);
  std::array<Word, 256> table{};
  LastFields last_fields;
  Word last_event = 0;
  unsigned place = 0;
  for (Rest symbols(planes[kSymbols]); symbols.size(); ++symbols.next, words += sizeof(Word)) {
    if (*symbols.next == kField) [[unlikely]] {
      if (fields.size() < sizeof(Word)) return false;
      store(words,
            last_fields[LastFields::first_after(last_event) + place++] += fields.take_word());
      continue;
    }
    Word symbol = table[*symbols.next];
    if (*symbols.next == kLiteral) [[unlikely]] {
      if (literals.size() < 3) return false;
      symbol = literals.next[0] | literals.next[1] << 8 | literals.next[2] << 16;
      literals.next += 3;
      table[std::uint64_t{symbol * 0x9E3779B1U} * kField >> 32] = symbol;
    }
    if (!ticks.size()) return false;
    Word word = symbol << 8 | *ticks.next++;
    // A tally has no time, so its low bits stay as they are.
    if (word < format::kTallyTag)
      word = last_event = (word & ~kTimeMask) | ((last_event + word) & kTimeMask);
    place = 0;
    store(words, word);
  }
  return true;
}

}  // namespace ticktree::trace
