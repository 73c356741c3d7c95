#include "trace/outline.h"

#include <cstring>

#include "trace/format/fields.h"

namespace ticktree::trace {

Bytes encode(std::span<const Outline> outlines) {
  Bytes bytes;
  format::FieldWriter out([&bytes](std::uint8_t byte) { bytes.push_back(byte); });
  out.number(outlines.size());
  for (const Outline& outline : outlines) {
    out.numbers(outline.chunks, outline.start_ticks, outline.end_ticks - outline.start_ticks,
                outline.grain);
    out.text({reinterpret_cast<const char*>(outline.words.data()),
              outline.words.size() * sizeof(format::Word)});
  }
  return bytes;
}

std::optional<std::vector<Outline>> decode_outlines(const Bytes& bytes) {
  constexpr std::size_t kMostOutlines = 1 << 16;
  format::FieldReader in(bytes.data(), bytes.size());
  const std::size_t count = in.count();
  if (count > kMostOutlines) return std::nullopt;
  std::vector<Outline> outlines(count);
  for (Outline& outline : outlines) {
    outline.chunks = in.number32();
    outline.start_ticks = in.number();
    outline.end_ticks = outline.start_ticks + in.number();
    outline.grain = in.number();
    const format::Text text = in.text();
    outline.words.resize(text.size / sizeof(format::Word));
    if (!outline.words.empty())
      std::memcpy(outline.words.data(), text.data, outline.words.size() * sizeof(format::Word));
  }
  return in.ok() ? std::optional(std::move(outlines)) : std::nullopt;
}

}  // namespace ticktree::trace
