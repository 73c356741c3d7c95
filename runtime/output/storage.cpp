#include "runtime/output/storage.h"

#include "runtime/base/containers.h"
#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/os/text.h"

namespace ticktree::runtime {
namespace {

using Created = os::File::Created;
using format::ChunkHeader;
using format::kSegmentBytes;

struct FileStart {
  format::FileHeader file;
  ChunkHeader chunk;
  format::ProcessHeader process;
};

os::File file;
bool is_ready;
bool is_child;
bool has_warned;
bool has_failed;
void* closed_header;  // Where the last trace's was mapped.
format::ProcessHeader* mapped_header;
format::ProcessHeader* ancestors_header;  // The nearest that forks have left mapped here.
bool is_counted_unrecorded;
uint64_t end;
uint64_t allocated_up_to;
uint64_t own_usage;
uint64_t* usage;  // Under `ticktree run`, shared by all of its processes.

Created create_numbered(os::File& created, Text stem, const char* suffix) {
  Created result = Created::kExists;
  for (uint32_t attempt = 0; result == Created::kExists && attempt < 10000; ++attempt) {
    char path[os::kMaxPath];
    TextBuilder name(path);
    name << stem << os::process_id() << suffix;
    if (attempt) name << "-" << attempt + 1;
    name << ".ticks";
    result = created.create(path);
  }
  return result;
}

// An earlier trace makes way, unless it is in use or comes from this process before an exec.
bool set_aside(const char* path) {
  os::File earlier = {};
  if (!earlier.open(path, true)) return false;
  FileStart start;
  const bool is_own = earlier.read(0, &start, sizeof start) == sizeof start && !start.file.sealed &&
                      start.process.pid == os::process_id();
  char old[os::kMaxPath];
  TextBuilder(old) << path << ".old";
  const bool moved = !is_own && !earlier.is_in_use() && os::rename_file(path, old);
  earlier.close();
  return moved;
}

Created create_file() {
  if (settings.raw_folder[0]) {
    char folder[os::kMaxPath];
    TextBuilder(folder) << settings.raw_folder << "/";
    const Created result = create_numbered(file, text_of(folder), "");
    // Without its folder, the launcher has finished and this process has outlived it.
    if (result != Created::kNoFolder) return result;
  } else if (settings.output_is_chosen && !is_child) {
    Created result = file.create(settings.output);
    if (result == Created::kExists && set_aside(settings.output))
      result = file.create(settings.output);
    if (result != Created::kExists) return result;
  }
  return create_beside_output(file, "");
}

void share_usage() {
  usage = &own_usage;
  if (!settings.raw_folder[0] || settings.mode != format::Mode::kTrace) return;
  char path[os::kMaxPath];
  TextBuilder(path) << settings.raw_folder << "/usage";
  os::File shared = {};
  if (!shared.open(path, true)) return;
  if (shared.size() == sizeof *usage) {
    if (void* mapped = shared.map(0, sizeof *usage)) usage = static_cast<uint64_t*>(mapped);
  }
  shared.close();
}

void warn_once() {
  arch::store(has_failed, true);
  if (has_warned || settings.is_attached) return;
  has_warned = true;
  char line[os::kMaxPath + 256];
  TextBuilder(line) << "ticktree: cannot write a trace to "
                    << (settings.raw_folder[0] ? settings.raw_folder : settings.output)
                    << ". The program goes on; check the folder, the free space and ulimit, or set "
                       "TICKTREE_OUTPUT.\n";
  os::warn(line);
}

// Readers count the empty files in the launcher's folder. Of a forked child that left none there,
// only an ancestor's trace can tell.
void tell_ancestor(bool is_written) {
  const bool is_unrecorded = !is_written && !(settings.raw_folder[0] && file.is_open());
  if (!ancestors_header || is_unrecorded == is_counted_unrecorded) return;
  is_counted_unrecorded = is_unrecorded;
  arch::fetch_add(ancestors_header->counters[static_cast<size_t>(Diagnostic::kUnrecordedProcesses)],
                  is_unrecorded ? 1 : ~uint64_t{0});
}

bool ensure_file() {
  if (arch::load(is_ready)) return true;
  const Lock lock(gate.file_lock);
  if (is_ready) return true;
  FileStart start = {{format::kMagic, format::kVersion, 0},
                     {.type = format::ChunkType::kProcess, .flags = format::kLive}};
  arch::copy_bytes(&start.process, process, sizeof *process);
  format::finish(start.chunk, nullptr, sizeof start.process);
  const bool is_written =
      (file.is_open() || create_file() == Created::kYes) && file.write(0, &start, sizeof start);
  tell_ancestor(is_written);
  if (!is_written) {
    warn_once();
    return false;
  }
  end = (sizeof start + 7) / 8 * 8;
  arch::store(is_ready, true);
  return true;
}

// Returns 0 at the size limit.
uint64_t claim(uint64_t size, uint64_t alignment, bool is_essential) {
  const Lock lock(gate.file_lock);
  const uint64_t offset = (end + alignment - 1) / alignment * alignment;
  const uint64_t growth = offset + size - end;
  const uint64_t used = arch::fetch_add(*usage, growth) + growth;
  if (used > settings.max_size) {
    if (!is_essential) {
      arch::fetch_add(*usage, 0 - growth);
      return 0;
    }
    count(Diagnostic::kOverSizeLimit,
          used - settings.max_size < growth ? used - settings.max_size : growth);
  }
  end = offset + size;
  return offset;
}

// Writes are quicker where the file system has already found the blocks.
void allocate_ahead(uint64_t offset) {
  constexpr uint64_t kStride = 8U << 20;
  const uint64_t next = (offset / kStride + 1) * kStride;
  if (offset % kStride >= kStride / 2 && arch::load(*usage) + 2 * kStride < settings.max_size &&
      arch::exchange(allocated_up_to, next + kStride) < next + kStride)
    file.expect_writes(next, kStride);
}

// Gives back what a failed write claimed, so that a smaller one can still fit.
bool settle(uint64_t offset, uint64_t size, bool written) {
  const Lock lock(gate.file_lock);
  if (!written) arch::store(has_failed, true);
  if (written && process->written_size < offset + size) process->written_size = offset + size;
  if (!written && end == offset + size) {
    file.cut(offset);
    end = offset;
    arch::fetch_add(*usage, 0 - size);
  }
  return written;
}

}  // namespace

Created create_beside_output(os::File& created, const char* suffix) {
  Text output = text_of(settings.output);
  const Text extension = text_of(".ticks");
  if (ends_with(output, extension)) output.size -= extension.size;
  char stem[os::kMaxPath];
  TextBuilder(stem) << output << ".";
  return create_numbered(created, text_of(stem), suffix);
}

void open_storage(bool is_forked_child) {
  // The parent's lock is kept until ours is taken, so that the launcher always sees one.
  os::File inherited;
  arch::copy_bytes(&inherited, &file, sizeof file);
  arch::zero_bytes(&file, sizeof file);
  is_child = is_forked_child;
  if (mapped_header) ancestors_header = mapped_header;
  is_ready = is_counted_unrecorded = false;
  own_usage = allocated_up_to = 0;
  if (!usage) share_usage();
  void* start = ensure_file() ? file.map(0, sizeof(FileStart)) : nullptr;
  if (start && closed_header) {
    start = os::move_mapping(start, closed_header, sizeof(FileStart));
    closed_header = nullptr;
  }
  mapped_header = start ? &static_cast<FileStart*>(start)->process : nullptr;
  if (mapped_header) process = mapped_header;
  inherited.close();
  DebugLog() << "the trace file is "
             << (mapped_header ? "mapped"
                 : is_ready    ? "open, but not mapped"
                               : "not writable");
}

void close_storage(bool is_own) {
  arch::store(process, &unmapped_header);
  const auto start_of = [](format::ProcessHeader* header) {
    return reinterpret_cast<char*>(header) - offsetof(FileStart, process);
  };
  // A hook may still be about to read the header.
  if (mapped_header) os::make_private(closed_header = start_of(mapped_header), sizeof(FileStart));
  if (ancestors_header) os::make_private(start_of(ancestors_header), sizeof(FileStart));
  if (usage && usage != &own_usage) os::unmap(usage, sizeof *usage);
  mapped_header = ancestors_header = nullptr;
  usage = nullptr;
  if (is_own) file.end_use();
  file.close();
  is_ready = has_failed = false;
}

bool has_storage_failed() { return arch::load(has_failed); }

const char* storage_path() { return file.path(); }

void* map_segment(uint64_t offset, const ChunkHeader& chunk) {
  // Writing it all has the file system find room now, and not by a SIGBUS later.
  return file.write(offset, &chunk, kSegmentBytes) ? file.map(offset, kSegmentBytes) : nullptr;
}

bool can_map() { return mapped_header; }

bool append_chunk(const ChunkHeader& chunk, bool is_essential) {
  const uint64_t size = sizeof chunk + chunk.size;
  // On a segment's boundary the page cache takes a full ring in one piece, a third faster.
  const uint64_t alignment = size > kSegmentBytes / 8 * 7 ? kSegmentBytes : 8;
  const uint64_t offset = ensure_file() ? claim(size, alignment, is_essential) : 0;
  if (offset) allocate_ahead(offset);
  return offset && settle(offset, size, file.write(offset, &chunk, static_cast<size_t>(size)));
}

bool write_chunk_at(uint64_t offset, const ChunkHeader& chunk) {
  const bool is_written = file.write(offset, &chunk, sizeof chunk + chunk.size);
  if (!is_written) arch::store(has_failed, true);
  return is_written;
}

uint64_t reserve_segments(uint32_t count, bool is_essential) {
  const uint64_t size = uint64_t{count} * kSegmentBytes;
  const uint64_t offset = ensure_file() ? claim(size, kSegmentBytes, is_essential) : 0;
  return offset && settle(offset, size, file.reserve(offset, size)) ? offset : 0;
}

void flush_process_header() {
  if (!mapped_header && ensure_file())
    file.write(offsetof(FileStart, process), process, sizeof *process);
}

void count_lost_events(uint64_t words) {
  count(Diagnostic::kLostEvents, words);
  if (!mapped_header || file.size() < kSegmentBytes) warn_once();
}

uint64_t storage_size() { return file.size(); }

size_t read_storage(uint64_t offset, void* data, size_t size) {
  return file.read(offset, data, size);
}

}  // namespace ticktree::runtime
