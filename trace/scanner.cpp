#include "trace/scanner.h"

#include <algorithm>
#include <cstring>

namespace ticktree::trace {
namespace {

using format::ChunkHeader;

bool is_sound(const ChunkHeader& header) {
  const bool fits = header.flags & format::kFillsSegment
                        ? header.size <= format::kSegmentBytes - sizeof header
                        : header.size <= format::kMaxPayloadBytes;
  return header.marker == format::kChunkMarker && fits &&
         header.plain_size <= format::kMaxPayloadBytes &&
         header.header_checksum == format::checksum_of(header);
}

// The offset of the next sound header, or the file's size. Counts the words passed that are not 0.
std::uint64_t find_header(InputFile& file, std::uint64_t offset, std::uint64_t size,
                          std::uint64_t& stray_words) {
  constexpr std::size_t kHeaderWords = sizeof(ChunkHeader) / 8;
  std::vector<std::uint64_t> words;
  while (offset + sizeof(ChunkHeader) <= size) {
    // Most gaps are short.
    words.resize(words.empty() ? 128 : 8192);
    const std::size_t count = file.read(offset, words.data(), words.size() * 8) / 8;
    if (count < kHeaderWords) break;
    for (std::size_t i = 0; i + kHeaderWords <= count; ++i, offset += 8) {
      if (!words[i]) continue;
      ChunkHeader header;
      std::memcpy(&header, &words[i], sizeof header);
      if (is_sound(header)) return offset;
      ++stray_words;
    }
  }
  return size;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) {
  stream_.rdbuf()->pubsetbuf(nullptr, 0);  // Reads jump about, and a live file changes.
  stream_.open(path, std::ios::binary);
}

std::uint64_t InputFile::size() {
  stream_.clear();
  return static_cast<std::uint64_t>(
      std::max<std::streamoff>(stream_.seekg(0, std::ios::end).tellg(), 0));
}

std::size_t InputFile::read(std::uint64_t offset, void* data, std::size_t size) {
  stream_.clear();
  stream_.seekg(static_cast<std::streamoff>(offset));
  stream_.read(static_cast<char*>(data), static_cast<std::streamsize>(size));
  return static_cast<std::size_t>(stream_.gcount());
}

Scan scan_chunks(InputFile& file, bool is_sealed) {
  Scan scan;
  scan.size = file.size();
  for (std::uint64_t offset = sizeof(format::FileHeader);
       offset + sizeof(ChunkHeader) <= scan.size;) {
    ChunkHeader header{};
    file.read(offset, &header, sizeof header);
    if (is_sound(header)) {
      scan.chunks.push_back({header, offset + sizeof header, nullptr});
      offset += format::extent_of(header);
      continue;
    }
    std::uint64_t stray_words = 0;
    offset = std::max(find_header(file, offset, scan.size, stray_words), offset + 8);
    // A raw file has gaps of zeros, and a kill may leave the start of a header in one.
    scan.damaged_stretches += is_sealed || stray_words >= sizeof header / 8;
  }
  return scan;
}

}  // namespace ticktree::trace
