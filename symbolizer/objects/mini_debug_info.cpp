#include "symbolizer/objects/mini_debug_info.h"

#include <algorithm>
#include <string>

#include "symbolizer/objects/open.h"

#ifdef TICKTREE_HAVE_LZMA
#include <lzma.h>
#endif

namespace ticktree::symbolizer {
namespace {

// Empty on failure.
std::string expand_xz([[maybe_unused]] std::string_view packed) {
#ifdef TICKTREE_HAVE_LZMA
  constexpr std::uint64_t kMostBytes = 256U << 20;
  // The size is not known beforehand.
  for (std::size_t room = 8 * packed.size() + 4096; room < 4 * kMostBytes; room *= 4) {
    std::string plain(std::min<std::size_t>(room, kMostBytes), '\0');
    std::uint64_t memory_limit = kMostBytes;
    std::size_t read = 0;
    std::size_t written = 0;
    const lzma_ret result = lzma_stream_buffer_decode(
        &memory_limit, 0, nullptr, reinterpret_cast<const std::uint8_t*>(packed.data()), &read,
        packed.size(), reinterpret_cast<std::uint8_t*>(plain.data()), &written, plain.size());
    if (result == LZMA_OK) return plain.substr(0, written);
    if (result != LZMA_BUF_ERROR) break;
  }
#endif
  return {};
}

}  // namespace

std::shared_ptr<const Image> open_mini_debug_info(const Image& image) {
  const Section* section = image.section(".gnu_debugdata");
  if (!section) return nullptr;
  const auto bytes = std::make_shared<const std::string>(expand_xz(section->bytes));
  return parse_image({.bytes = *bytes, .owner = bytes, .exists = true}, image.path);
}

}  // namespace ticktree::symbolizer
