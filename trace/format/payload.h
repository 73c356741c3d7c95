// The program's own data in an event: a call's arguments, its result, or a logged text. It is a run
// of bytes, of which each field word after the event holds 28 bits.
//
//   payload = LEB128 id, item...      a kLayout record's id, or for a text its name's site
//   item    = 0                       unknown; so are all items past the end
//           | 1 + n, n bytes          a number, zigzagged
//           | 10                      a null pointer in place of a text
//           | 16 + 4 * cut + size / 256, size % 256, the text
#pragma once

#include "trace/format/checksum.h"
#include "trace/format/events.h"
#include "trace/format/fields.h"
#include "trace/format/inlining.h"

namespace ticktree::format {

constexpr size_t kMaxLoggedBytes = 512;  // Of one text; a longer one is cut.
constexpr size_t kMaxItems = 24;
constexpr size_t kMaxItemHead = 9;  // An item's size, but for its text.
constexpr size_t kMaxEventPayloadBytes = 1400;
constexpr size_t kMaxEventPayloadWords = kMaxEventPayloadBytes * 2 / 7;

enum ItemTag : uint8_t {
  kUnknownItem = 0,
  kNumberItem = 1,
  kNullItem = 10,
  kTextItem = 16,
  kCutTextItem = 20,
};

// Holds at most kMaxItems.
class PayloadWriter {
 public:
  TICKTREE_HOT_INLINE explicit PayloadWriter(uint32_t id) {
    for (; id >= 0x80; id >>= 7) bytes_[size_++] = static_cast<uint8_t>(id | 0x80);
    bytes_[size_++] = static_cast<uint8_t>(id);
  }

  TICKTREE_HOT_INLINE void tag(ItemTag item) { bytes_[size_++] = item; }

  TICKTREE_HOT_INLINE void number(uint64_t value) {
    const uint64_t bits = zigzag(static_cast<int64_t>(value));
    const size_t size = bytes_in(bits);
    const size_t at = size_;
    bytes_[at] = static_cast<uint8_t>(kNumberItem + size);
    store(bytes_ + at + 1, bits);
    size_ = at + 1 + size;
  }

  // A text is copied to `text_place()`, and then ended. Eight bytes past its room may be written.
  TICKTREE_HOT_INLINE uint8_t* text_place() { return bytes_ + size_ + 2; }
  TICKTREE_HOT_INLINE size_t text_room() const {
    constexpr size_t kEnd = kMaxEventPayloadBytes - kMaxItems * kMaxItemHead;
    return size_ >= kEnd ? 0 : kEnd - size_ < kMaxLoggedBytes ? kEnd - size_ : kMaxLoggedBytes;
  }
  TICKTREE_HOT_INLINE void end_text(size_t size, bool is_cut) {
    const size_t at = size_;
    bytes_[at] = static_cast<uint8_t>((is_cut ? kCutTextItem : kTextItem) + (size >> 8));
    bytes_[at + 1] = static_cast<uint8_t>(size);
    size_ = at + 2 + size;
  }

  // After the last item. It also keeps what lay behind a text out of the trace.
  TICKTREE_HOT_INLINE void finish() { store(bytes_ + size_, 0); }

  // Words come in pairs, each of which holds seven bytes. The first is in the low half.
  TICKTREE_HOT_INLINE uint32_t pairs() const { return static_cast<uint32_t>(size_ + 6) / 7; }
  TICKTREE_HOT_INLINE uint32_t words() const { return 2 * pairs(); }
  TICKTREE_HOT_INLINE uint64_t pair(size_t index) const {
    constexpr uint64_t kMask = 0xFFFFFFF;
    const auto bits = load_unaligned<uint64_t>(bytes_ + 7 * index);
    return (uint64_t{kFieldTag} << 32 | kFieldTag) | (bits & kMask) | (bits << 4 & kMask << 32);
  }
  Word word(uint32_t index) const { return static_cast<Word>(pair(index / 2) >> index % 2 * 32); }

  // Compilers make one instruction of this.
  static TICKTREE_HOT_INLINE void store(uint8_t* place, uint64_t value) {
#ifdef __GNUC__
    __builtin_memcpy(place, &value, sizeof value);
#else
    for (size_t i = 0; i < sizeof value; ++i) place[i] = static_cast<uint8_t>(value >> 8 * i);
#endif
  }

 private:
  static TICKTREE_HOT_INLINE size_t bytes_in(uint64_t bits) {
#ifdef __GNUC__
    return static_cast<size_t>(71 - __builtin_clzll(bits | 1)) / 8;
#else
    size_t size = 1;
    while (bits >>= 8) ++size;
    return size;
#endif
  }

  size_t size_ = 0;
  uint8_t bytes_[kMaxEventPayloadBytes + 16];
};

// The field words of an event. They are valid only while its visitor runs.
struct PayloadWords {
  const Word* begin;
  const Word* end;
};

// Whatever the words are, it reads nothing beyond them.
class PayloadReader {
 public:
  struct Item {
    ItemTag tag;  // One of the enumerators.
    uint64_t number;
    Text text;  // Lives as long as the reader.
  };

  explicit PayloadReader(PayloadWords words) {
    uint64_t pending = 0;
    unsigned bits = 0;
    for (const Word* word = words.begin; word != words.end && size_ < kMaxEventPayloadBytes;
         ++word) {
      pending |= uint64_t{*word & 0xFFFFFFF} << bits;
      for (bits += 28; bits >= 8; bits -= 8, pending >>= 8)
        bytes_[size_++] = static_cast<char>(pending);
    }
    FieldReader in(bytes_, size_);
    id_ = in.number32();
    next_ = size_ - in.left();
  }

  uint32_t id() const { return id_; }

  Item next() {
    const size_t tag = byte();
    if (tag == kNullItem) return {kNullItem, 0, {}};
    if (tag >= kNumberItem && tag < kNullItem && tag - kNumberItem <= size_ - next_) {
      uint64_t bits = 0;
      for (size_t i = 0; i < tag - kNumberItem; ++i) bits |= uint64_t{byte()} << 8 * i;
      return {kNumberItem, static_cast<uint64_t>(unzigzag(bits)), {}};
    }
    if (tag >= kTextItem && tag < kCutTextItem + 4U && next_ < size_) {
      const size_t size = (tag % 4) << 8 | byte();
      if (size <= size_ - next_) {
        next_ += size;
        return {tag >= kCutTextItem ? kCutTextItem : kTextItem, 0, {bytes_ + next_ - size, size}};
      }
    }
    if (tag != kUnknownItem) next_ = size_;
    return {kUnknownItem, 0, {}};
  }

 private:
  uint8_t byte() { return next_ < size_ ? static_cast<uint8_t>(bytes_[next_++]) : uint8_t{0}; }

  char bytes_[kMaxEventPayloadBytes + 4];
  size_t size_ = 0;
  size_t next_ = 0;
  uint32_t id_ = 0;
};

namespace event {

// These two take no time, and belong to the frame on top: they follow its entry and precede its
// exit.
struct Arguments : PayloadWords {};
struct Result : PayloadWords {};

struct LoggedText : PayloadWords {};

}  // namespace event
}  // namespace ticktree::format
