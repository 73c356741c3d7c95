// Reads one stream's chunks of events in order, from its start or from any moment. Every replay
// goes through it. Each chunk restates the calls that are open, so a replay can begin at any of
// them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "trace/file.h"
#include "trace/format/events.h"

namespace ticktree::callgraph {

// A chunk of events, checked and decompressed. Valid until its reader's next use.
struct Events {
  format::EventsHeader header;
  const format::Word* begin;
  const format::Word* end;
  format::Stamps stamps = format::Stamps::kAbsolute;

  // Nothing if the chunk is damaged.
  static std::optional<Events> read(trace::ChunkReader& reader, const trace::Chunk& chunk,
                                    format::Stamps preferred = format::Stamps::kAbsolute);
  // The same, from a payload that has been read and is not compressed.
  static std::optional<Events> in(const trace::Bytes& payload, const trace::Chunk& chunk);

  std::string thread_name() const;
  std::uint64_t last_ticks() const;  // Decodes the chunk.
};

class StreamReader {
 public:
  StreamReader(const trace::Process& process, std::uint32_t stream);

  // Passes over the chunks that a replay does not need in order to be exact from `ticks` on. It
  // finds them by bisection, so it reads only a few. Before the first `next`.
  void seek(std::uint64_t ticks);
  // Passes over all but the last `count` chunks. Before the first `next`.
  void seek_to_last(std::size_t count);
  // Passes over the chunks below this sequence number.
  void skip_to(std::uint32_t sequence);

  bool at_end() const { return position_ == chunks_.size(); }
  std::uint32_t next_sequence() const { return chunks_[position_].header.sequence; }
  // Nothing if that chunk is damaged, which `diagnostics` then counts.
  std::optional<Events> next(format::Stamps preferred = format::Stamps::kAbsolute);

  // How many chunks have been read or passed over, and how often one was missing between them.
  std::size_t position() const { return position_; }
  std::uint64_t gaps_passed() const;

  trace::Diagnostics diagnostics;

 private:
  const std::vector<trace::Chunk>& chunks_;
  trace::ChunkReader reader_;
  std::size_t position_ = 0;
};

// Whether the process kept calls one by one, and not totals alone.
bool has_timeline(const trace::Process& process);

std::uint64_t last_event_ticks(const trace::Process& process);

}  // namespace ticktree::callgraph
