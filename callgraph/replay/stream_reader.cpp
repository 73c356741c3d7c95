#include "callgraph/replay/stream_reader.h"

#include <algorithm>
#include <cstring>

#include "trace/format/decoder.h"
#include "trace/packing.h"

namespace ticktree::callgraph {
namespace {

template <typename Visitor>
std::uint64_t decode_alone(const Events& events, Visitor& visitor) {
  format::Decoder decoder;
  decoder.decode(events.begin, events.end, events.header.start_ticks, false, format::kSiteLimit,
                 visitor);
  return decoder.now;
}

// The middle of a very deep stack is left out, and is then known only from earlier chunks.
bool restates_whole_stack(const Events& events) {
  struct : format::NullVisitor {
    void resume(std::uint32_t site, std::uint64_t /*age*/) {
      omits |= site == format::kOmittedSite;
    }
    bool omits = false;
  } visitor;
  decode_alone(events, visitor);
  return !visitor.omits;
}

}  // namespace

std::optional<Events> Events::read(trace::ChunkReader& reader, const trace::Chunk& chunk,
                                   format::Stamps preferred) {
  const auto stamps =
      trace::has_slots_in_turn(chunk.header) ? preferred : format::Stamps::kAbsolute;
  const trace::Bytes* bytes = reader.read(chunk, stamps);
  std::optional<Events> events = bytes ? in(*bytes, chunk) : std::nullopt;
  if (events) events->stamps = stamps;
  return events;
}

std::optional<Events> Events::in(const trace::Bytes& payload, const trace::Chunk& chunk) {
  if (payload.size() < sizeof header || payload.size() > format::kSegmentBytes) return std::nullopt;
  Events events{};
  std::memcpy(&events.header, payload.data(), sizeof events.header);
  events.header.sequence = chunk.header.sequence;
  events.begin = reinterpret_cast<const format::Word*>(payload.data() + sizeof events.header);
  events.end = events.begin + (payload.size() - sizeof events.header) / sizeof(format::Word);
  return events;
}

std::string Events::thread_name() const {
  const char* name = header.thread_name;
  return {name, std::find(name, name + sizeof header.thread_name, '\0')};
}

std::uint64_t Events::last_ticks() const {
  format::NullVisitor nobody;
  return decode_alone(*this, nobody);
}

StreamReader::StreamReader(const trace::Process& process, std::uint32_t stream)
    : chunks_(process.streams[stream].events), reader_(process.path) {}

void StreamReader::seek(std::uint64_t ticks) {
  if (!ticks) return;
  // A damaged chunk counts as a late one, which at worst makes the replay begin too early.
  std::size_t earlier = 0;
  for (std::size_t later = chunks_.size(); earlier + 1 < later;) {
    const std::size_t middle = (earlier + later) / 2;
    const std::optional<Events> events = Events::read(reader_, chunks_[middle]);
    (events && events->header.start_ticks < ticks ? earlier : later) = middle;
  }
  // At least one chunk further back, since time off the processor counts from the event before.
  for (std::size_t step = 1; earlier; step *= 2) {
    earlier -= std::min(step, earlier);
    const std::optional<Events> events = Events::read(reader_, chunks_[earlier]);
    if (events && restates_whole_stack(*events)) break;
  }
  position_ = earlier;
}

void StreamReader::seek_to_last(std::size_t count) {
  position_ = chunks_.size() - std::min(count, chunks_.size());
}

void StreamReader::skip_to(std::uint32_t sequence) {
  while (!at_end() && next_sequence() < sequence) ++position_;
}

std::optional<Events> StreamReader::next(format::Stamps preferred) {
  std::optional<Events> events = Events::read(reader_, chunks_[position_++], preferred);
  if (!events) diagnostics.add(trace::Diagnostic::kDamagedChunks);
  return events;
}

std::uint64_t StreamReader::gaps_passed() const {
  std::uint64_t gaps = 0;
  for (std::size_t i = 1; i <= position_ && i < chunks_.size(); ++i)
    gaps += chunks_[i].header.sequence != chunks_[i - 1].header.sequence + 1;
  return gaps;
}

bool has_timeline(const trace::Process& process) {
  return process.header.mode != format::Mode::kSummary || process.header.keeps_slowest;
}

std::uint64_t last_event_ticks(const trace::Process& process) {
  std::uint64_t last = 0;
  trace::ChunkReader reader(process.path);
  for (const trace::Stream& stream : process.streams) {
    const auto events =
        stream.events.empty() ? std::nullopt : Events::read(reader, stream.events.back());
    if (events) last = std::max(last, events->last_ticks());
  }
  return last;
}

}  // namespace ticktree::callgraph
