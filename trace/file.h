// Finds the chunks of a trace, raw or sealed. Whatever is damaged is
// left out and counted; in a large trace, events are checked only when they are read. No file stays
// open, so any number of traces can be in use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "trace/chunk_reader.h"
#include "trace/diagnostics.h"

namespace ticktree::trace {

struct Stream {
  std::uint32_t id = 0;
  std::vector<Chunk> events;          // By sequence. A ring appears as the last of them.
  std::vector<Chunk> totals;          // The parts of the newest totals that are whole.
  std::vector<Chunk> marker_indexes;  // By sequence.
  std::vector<Chunk> outlines;        // Coarse and fine, in no order.
};

// One run of one program: an exec starts another.
struct Process {
  std::filesystem::path path;
  format::ProcessHeader header{};
  double ns_per_tick = 1;
  bool is_running = false;
  bool has_unchecked_events = false;  // It is sealed, and too large to have been checked whole.
  std::uint64_t seen_unix_ns = 0;     // When it was found to be running.
  std::vector<Chunk> journal;
  std::vector<Chunk> symbols;  // Parts, in order.
  std::vector<Stream> streams;
};

struct Trace {
  std::vector<Process> processes;
  Diagnostics damage;
};

// A file, or a folder of raw files. Throws if it is missing, empty, foreign or too new.
Trace open_trace(const std::filesystem::path& path);

// Throws if a file is there that is neither a trace nor named like one.
void require_replaceable(const std::filesystem::path& path);

std::vector<std::filesystem::path> raw_files_in(const std::filesystem::path& folder);

}  // namespace ticktree::trace
