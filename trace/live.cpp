#include "trace/live.h"

#include <fmt/format.h>

#include <fstream>

#include "trace/error.h"
#include "trace/scanner.h"

namespace ticktree::trace {
namespace {

using format::ProcessHeader;

constexpr std::uint64_t kHeaderOffset = sizeof(format::FileHeader) + sizeof(format::ChunkHeader);

template <typename T>
bool poke(const std::filesystem::path& path, std::uint64_t offset, T value) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(static_cast<std::streamoff>(offset));
  return file.write(reinterpret_cast<const char*>(&value), sizeof value).flush().good();
}

// The process resets the count when it loses patience, so it may be zero already.
void change_holds(const std::filesystem::path& path, bool adds) {
  constexpr std::uint64_t kOffset = kHeaderOffset + offsetof(ProcessHeader, holds);
  std::uint32_t holds = 0;
  InputFile(path).read(kOffset, &holds, sizeof holds);
  if (adds || holds) poke(path, kOffset, adds ? holds + 1 : holds - 1);
}

}  // namespace

Hold::Hold(std::filesystem::path path) : path_(std::move(path)) { change_holds(path_, true); }

Hold::~Hold() { change_holds(path_, false); }

void set_paused(const std::filesystem::path& path, bool paused) {
  if (!poke(path, kHeaderOffset + offsetof(ProcessHeader, switched_ticks), std::uint64_t{0}) ||
      !poke(path, kHeaderOffset + offsetof(ProcessHeader, paused), std::uint32_t{paused}))
    throw Error(fmt::format("cannot write to {}. Run this as the program's user.", path.string()));
  InputFile file(path);
  for (const Chunk& chunk : scan_chunks(file, false).chunks) {
    if (chunk.header.type == format::ChunkType::kRing)
      poke(path, chunk.offset + offsetof(format::EventsHeader, limit), std::uint32_t{0});
  }
}

bool is_silent(const std::filesystem::path& path) {
  std::uint32_t flag = 0;
  InputFile(path).read(kHeaderOffset + offsetof(ProcessHeader, is_silent), &flag, sizeof flag);
  return flag;
}

}  // namespace ticktree::trace
