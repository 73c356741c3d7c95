#include "symbolizer/objects/image.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "symbolizer/objects/cursor.h"

namespace ticktree::symbolizer {
namespace {

constexpr std::uint32_t kZlib = 1;
constexpr std::uint32_t kZstd = 2;
constexpr std::uint64_t kMaxSectionBytes = 0xffff'ffff;
// The highest ratio of compression that each format can reach.
constexpr std::uint64_t kMaxZlibRatio = 1032;
constexpr std::uint64_t kMaxZstdRatio = 32768;

using Buffer = std::shared_ptr<void>;

Buffer expand_zlib(std::string_view packed, std::uint64_t size) {
  if (size / kMaxZlibRatio > packed.size()) return nullptr;
  const Buffer buffer(std::malloc(size), std::free);
  auto written = static_cast<uLongf>(size);
  const bool whole = buffer &&
                     uncompress(static_cast<Bytef*>(buffer.get()), &written,
                                reinterpret_cast<const Bytef*>(packed.data()),
                                static_cast<uLong>(packed.size())) == Z_OK &&
                     written == size;
  return whole ? buffer : nullptr;
}

// A damaged header can claim gigabytes, so an unusual size is believed only as the data bears it
// out.
Buffer expand_zstd(std::string_view packed, std::uint64_t size) {
  if (size / kMaxZstdRatio > packed.size()) return nullptr;
  for (std::uint64_t room = (packed.size() + 1) * kMaxZlibRatio;; room *= 4) {
    room = std::min(room, size);
    Buffer buffer(std::malloc(room), std::free);
    if (!buffer) return nullptr;
    const std::size_t result = ZSTD_decompress(buffer.get(), room, packed.data(), packed.size());
    if (result == size) return buffer;
    if (room == size || ZSTD_getErrorCode(result) != ZSTD_error_dstSize_tooSmall) return nullptr;
  }
}

std::string_view decompress(std::uint32_t method, std::string_view packed, std::uint64_t size,
                            std::vector<std::shared_ptr<const void>>& storage) {
  if (size == 0 || size > kMaxSectionBytes || (method != kZlib && method != kZstd)) return {};
  const Buffer buffer = method == kZlib ? expand_zlib(packed, size) : expand_zstd(packed, size);
  if (!buffer) return {};
  storage.push_back(buffer);
  return {static_cast<const char*>(buffer.get()), size};
}

std::string zlib_gnu_name(std::string_view name) {
  return std::string(".z").append(name.substr(1));
}

}  // namespace

const Section* Image::section(std::string_view name) const {
  // Type units in a .dwo file come in sections of the same name, before the one with the code.
  for (auto it = sections.rbegin(); it != sections.rend(); ++it) {
    if (it->name == name && !it->bytes.empty()) return &*it;
  }
  return nullptr;
}

bool Image::has_debug_section(std::string_view name) const {
  return section(name) != nullptr || section(zlib_gnu_name(name)) != nullptr;
}

std::string_view Image::debug_bytes(std::string_view name,
                                    std::vector<std::shared_ptr<const void>>& storage) const {
  if (const Section* found = section(name)) {
    if (!found->is_compressed) return found->bytes;
    Cursor header(found->bytes);
    const auto method = static_cast<std::uint32_t>(header.number(word_size));
    const std::uint64_t size = header.number(word_size);
    return decompress(method, header.skip(word_size).rest(), size, storage);
  }
  if (const Section* found = section(zlib_gnu_name(name))) {
    Cursor header(found->bytes);
    if (header.take(4) != "ZLIB") return {};
    std::uint64_t size = 0;
    for (int i = 0; i < 8; ++i) size = size << 8 | header.u8();
    return decompress(kZlib, header.rest(), size, storage);
  }
  return {};
}

}  // namespace ticktree::symbolizer
