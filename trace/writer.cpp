#include "trace/writer.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

#include "trace/error.h"

namespace ticktree::trace {

namespace fs = std::filesystem;

Writer::Writer(fs::path path) : path_(std::move(path)), temporary_(path_) {
  out_.open(temporary_.path(), std::ios::binary);
  const format::FileHeader header = {format::kMagic, format::kVersion, 1};
  out_.write(reinterpret_cast<const char*>(&header), sizeof header);
  check();
}

void Writer::check() {
  if (out_.good()) return;
  // Only the thread whose write failed has the reason, and the others come after it.
  if (!first_error_) first_error_ = errno;
  throw Error(fmt::format("cannot write {}: {}. Free some space, or choose another place with -o.",
                          path_.string(), std::strerror(first_error_)));
}

void Writer::add_stored(const format::ChunkHeader& header, const Bytes& stored) {
  const std::uint64_t padding = 0;
  const std::lock_guard lock(mutex_);
  out_.write(reinterpret_cast<const char*>(&header), sizeof header);
  out_.write(reinterpret_cast<const char*>(stored.data()),
             static_cast<std::streamsize>(stored.size()));
  out_.write(reinterpret_cast<const char*>(&padding),
             static_cast<std::streamsize>(-stored.size() % 8));
  check();
}

void Writer::add(format::ChunkHeader header, const Bytes& plain, Packer& packer) {
  constexpr std::size_t kPartBytes = format::kMaxPayloadBytes / 2;
  header.parts = static_cast<std::uint16_t>(
      std::max<std::size_t>(1, (plain.size() + kPartBytes - 1) / kPartBytes));
  Bytes stored;
  for (header.part = 0; header.part < header.parts; ++header.part) {
    const std::size_t start = header.part * kPartBytes;
    packer.pack(header, plain.data() + start, std::min(kPartBytes, plain.size() - start), stored);
    add_stored(header, stored);
  }
}

void Writer::commit(bool keeps_old) {
  format::ChunkHeader end = {.type = format::ChunkType::kEnd};
  format::finish(end, nullptr, 0);
  add_stored(end, {});
  out_.close();
  check();
  std::error_code error;
  if (keeps_old && fs::is_regular_file(path_, error))
    fs::rename(path_, fs::path(path_) += ".old", error);
  fs::rename(temporary_.path(), path_, error);
  if (error) throw Error(fmt::format("cannot write {}: {}.", path_.string(), error.message()));
}

}  // namespace ticktree::trace
