#include "callgraph/heap/operations.h"

#include <concepts>
#include <future>
#include <queue>

#include "callgraph/replay/stream_cursor.h"

namespace ticktree::callgraph {
namespace {

constexpr std::uint64_t kClockSlack = 1U << 14;

// With more streams than this, holding a second chunk of each would take too much memory.
constexpr std::size_t kMostStreamsReadAhead = 32;

// One chunk's operations. It is empty at the end of its stream, and at a gap.
struct Batch {
  std::vector<Operation> operations;
  bool is_whole = true;
};

// A visitor of the decoder. Its own cache lines keep it clear of the thread that takes batches.
class alignas(64) BatchMaker {
 public:
  BatchMaker(const LoadedProcess& process, std::uint32_t stream, ShadowStacks& stacks)
      : process_(process), stream_(stream), stacks_(stacks) {}

  // Reads on to a chunk that has operations.
  void fill(trace::ChunkReader& reader) {
    const std::vector<trace::Chunk>& chunks = process_.process.streams[stream_].events;
    batch.operations.clear();
    while (batch.operations.empty() && batch.is_whole && chunk_ < chunks.size()) {
      const std::optional<Events> events = Events::read(reader, chunks[chunk_]);
      batch.is_whole = events && events->header.sequence == chunk_++;
      if (batch.is_whole) cursor_.feed(*events, process_.site_count(), *this);
    }
    if (batch.operations.empty()) batch.operations.shrink_to_fit();
  }

  void jump_to(std::uint64_t ticks) { now_ = ticks; }
  void advance(std::uint64_t ticks) { now_ += ticks; }
  void overhead(std::uint64_t ticks) { now_ += ticks; }
  void enter(std::uint32_t site) { sites_.push_back(site); }
  void resume(std::uint32_t site, std::uint64_t /*age*/) { enter(site); }
  void leave(format::Code /*how*/) {
    if (known_.size() > sites_.size()) known_.pop_back();
    sites_.pop_back();
  }
  template <std::convertible_to<HeapEvent> Event>
  void on(const Event& event) {
    while (known_.size() <= sites_.size())
      known_.push_back(stacks_.push(known_.back(), sites_[known_.size() - 1]));
    batch.operations.push_back({now_, stream_, known_.back(), event});
  }

  Batch batch;

 private:
  const LoadedProcess& process_;
  std::uint32_t stream_;
  ShadowStacks& stacks_;
  StreamCursor cursor_;
  std::size_t chunk_ = 0;
  std::uint64_t now_ = 0;
  std::vector<std::uint32_t> sites_;
  std::vector<std::uint32_t> known_ = {0};  // The stack at each depth, as far as one was needed.
};

// Each stream's next operation. Decoding takes as long as matching, so it runs a chunk ahead on
// another core: one chunk at a time, since the streams share `stacks`.
class Streams {
 public:
  Streams(const LoadedProcess& process, ShadowStacks& stacks)
      : reader_(process.process.path), positions_(process.process.streams.size()) {
    for (std::uint32_t i = 0; i < positions_.size(); ++i) makers_.emplace_back(process, i, stacks);
  }

  // Null at the stream's end, or at a gap.
  const Operation* front(std::uint32_t stream) {
    Position& at = positions_[stream];
    if (at.next == at.batch.operations.size() && !advance(stream)) return nullptr;
    return &at.batch.operations[at.next];
  }
  void pop(std::uint32_t stream) { ++positions_[stream].next; }
  bool is_whole(std::uint32_t stream) const { return positions_[stream].batch.is_whole; }

 private:
  struct Position {
    Batch batch;
    std::size_t next = 0;
    bool is_read_ahead = false;
  };

  bool advance(std::uint32_t stream) {
    Position& at = positions_[stream];
    BatchMaker& maker = makers_[stream];
    if (ahead_.valid()) ahead_.get();
    if (!at.is_read_ahead) {
      std::swap(at.batch, maker.batch);  // Refills the spent buffer, so the stream has only one.
      maker.fill(reader_);
    }
    std::swap(at.batch, maker.batch);
    at.next = 0;
    const bool has_more = !at.batch.operations.empty();
    at.is_read_ahead = has_more && positions_.size() <= kMostStreamsReadAhead;
    // Deferred if no thread can be had.
    if (at.is_read_ahead)
      ahead_ = std::async(std::launch::async | std::launch::deferred,
                          [this, &maker] { maker.fill(reader_); });
    return has_more;
  }

  trace::ChunkReader reader_;
  std::vector<Position> positions_;
  std::vector<BatchMaker> makers_;
  std::future<void> ahead_;  // Last, so that it ends before what it uses.
};

bool lacks_events(const LoadedProcess& process) {
  using trace::Diagnostic;
  const auto is_cut = [](const trace::Stream& stream) {
    return !stream.totals.empty() && stream.totals[0].header.sequence > stream.events.size();
  };
  return process.info.mode == format::Mode::kSummary ||
         process.diagnostics.count(Diagnostic::kTimelineStopped) ||
         process.diagnostics.count(Diagnostic::kLostEvents) ||
         process.diagnostics.count(Diagnostic::kLostThreads) ||
         std::ranges::any_of(process.process.streams, is_cut);
}

}  // namespace

std::uint32_t ShadowStacks::push(std::uint32_t parent, std::uint32_t site) {
  const auto [entry, is_new] = index_.try_emplace(std::uint64_t{parent} << 32 | site,
                                                  static_cast<std::uint32_t>(entries.size()));
  if (is_new) entries.push_back({parent, site});
  return entry->second;
}

bool for_each_operation(const LoadedProcess& process, ShadowStacks& stacks,
                        const std::function<bool(const Operation&)>& is_early,
                        const std::function<void(const Operation&)>& take) {
  if (lacks_events(process)) return false;
  trace::ChunkReader reader(process.process.path);
  Streams streams(process, stacks);
  using Turn = std::pair<std::uint64_t, std::uint32_t>;  // No operation of the stream is earlier.
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (std::uint32_t index = 0; index < process.process.streams.size(); ++index) {
    const trace::Stream& stream = process.process.streams[index];
    if (stream.events.empty()) continue;
    const std::optional<Events> first = Events::read(reader, stream.events[0]);
    if (!first) return false;
    turns.emplace(first->header.start_ticks, index);
  }

  const std::uint64_t end = process.to_ticks();
  const auto is_next_by = [&turns](std::uint64_t ticks) {
    return !turns.empty() && turns.top().first <= ticks;
  };
  const auto patience_from = [end](std::uint64_t ticks) {
    return std::min(ticks + kClockSlack, end);
  };
  // Streams whose next operation came too early. Each tries again after any other is taken.
  std::vector<Turn> waiting;
  while (!waiting.empty() || is_next_by(end)) {
    const bool gives_up = !waiting.empty() && !is_next_by(patience_from(waiting[0].first));
    const std::uint32_t index = gives_up ? waiting[0].second : turns.top().second;
    if (gives_up) waiting.erase(waiting.begin());
    if (!gives_up) turns.pop();
    for (bool must_take = gives_up; const Operation* next = streams.front(index);
         must_take = false) {
      const Operation& operation = *next;
      const std::uint64_t limit = waiting.empty() ? end : patience_from(waiting[0].first);
      if (!must_take) {
        if (operation.ticks > limit || (!turns.empty() && turns.top().first < operation.ticks)) {
          turns.emplace(operation.ticks, index);
          break;
        }
        if ((!waiting.empty() || is_next_by(patience_from(operation.ticks))) &&
            is_early(operation)) {
          waiting.emplace_back(operation.ticks, index);
          break;
        }
      }
      take(operation);
      streams.pop(index);
      for (const Turn& turn : waiting) turns.push(turn);
      waiting.clear();
    }
    if (!streams.is_whole(index)) return false;
  }
  return true;
}

}  // namespace ticktree::callgraph
