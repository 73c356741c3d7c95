#include "callgraph/heap/operations.h"

#include <algorithm>
#include <concepts>
#include <deque>
#include <future>
#include <queue>

#include "callgraph/replay/stream_cursor.h"

namespace ticktree::callgraph {
namespace {

constexpr std::uint64_t kClockSlack = 1U << 14;

// With more streams than this, holding a second chunk of each would take too much memory.
constexpr std::size_t kMostStreamsReadAhead = 32;

// Between them, a process's batches hold about so many operations: enough to repay starting a
// thread for each.
constexpr std::size_t kOperationsInBatches = 32768;

// The operations of whole chunks. It is empty at the end of its stream, and at a gap.
struct Batch {
  std::vector<Operation> operations;
  std::deque<HeapEvent> others;
  bool is_whole = true;
};

// A visitor of the decoder. Its own cache lines keep it clear of the thread that takes batches.
class alignas(64) BatchMaker {
 public:
  BatchMaker(const LoadedProcess& process, std::uint32_t stream, ShadowStacks& stacks)
      : process_(process), stream_(stream), stacks_(stacks) {}

  void fill(trace::ChunkReader& reader) {
    const std::vector<trace::Chunk>& chunks = process_.process.streams[stream_].events;
    const std::size_t enough = kOperationsInBatches / process_.process.streams.size();
    batch.operations.clear();
    batch.others.clear();
    // Past the query's window, a chunk may not be needed.
    while (chunk_ < chunks.size() &&
           (batch.operations.empty() ||
            (batch.operations.size() < enough && now_ <= process_.to_ticks()))) {
      const std::optional<Events> events = Events::read(reader, chunks[chunk_]);
      if (!events || events->header.sequence != chunk_) {
        batch.is_whole = !batch.operations.empty();  // The next batch will meet the gap.
        break;
      }
      ++chunk_;
      cursor_.feed(*events, process_.site_count(), *this);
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
  void call(std::uint32_t /*site*/, std::uint64_t ticks) { now_ += ticks; }
  TICKTREE_HOT_INLINE void on(const format::event::Allocation& event) {
    if (event.size >= Operation::kFreed || event.tag != format::kUnknownSite || event.heap ||
        event.alignment || event.overhead)
      return add_other(event);
    add(nullptr, event.address, event.site, static_cast<std::uint32_t>(event.size));
  }
  TICKTREE_HOT_INLINE void on(const format::event::Free& event) {
    if (event.heap) return add_other(event);
    add(nullptr, event.address, event.site, Operation::kFreed);
  }
  template <std::convertible_to<HeapEvent> Event>
  void on(const Event& event) {
    add_other(event);
  }

  Batch batch;

 private:
  TICKTREE_OUT_OF_LINE void add_other(const HeapEvent& event) {
    add(&batch.others.emplace_back(event), 0, 0, 0);
  }

  TICKTREE_HOT_INLINE void add(const HeapEvent* other, std::uint64_t address, std::uint32_t site,
                               std::uint32_t size) {
    if (known_.size() <= sites_.size()) learn_stack();
    // Field by field: gcc would put a whole one together on the stack, and stall on reading it
    // back.
    Operation& operation = batch.operations.emplace_back();
    operation.ticks = now_;
    operation.stream = stream_;
    operation.stack = known_.back();
    operation.other = other;
    operation.address = address;
    operation.site = site;
    operation.size = size;
  }

  TICKTREE_OUT_OF_LINE void learn_stack() {
    while (known_.size() <= sites_.size())
      known_.push_back(stacks_.push(known_.back(), sites_[known_.size() - 1]));
  }

  const LoadedProcess& process_;
  std::uint32_t stream_;
  ShadowStacks& stacks_;
  StreamCursor cursor_;
  std::size_t chunk_ = 0;
  std::uint64_t now_ = 0;
  std::vector<std::uint32_t> sites_;
  std::vector<std::uint32_t> known_ = {0};  // The stack at each depth, as far as one was needed.
};

// Each stream's next operation. Decoding takes as long as matching, so it runs a batch ahead on
// another core: one batch at a time, since the streams share `stacks`.
class Streams {
 public:
  Streams(const LoadedProcess& process, ShadowStacks& stacks)
      : reader_(process.process.path), positions_(process.process.streams.size()) {
    for (std::uint32_t i = 0; i < positions_.size(); ++i) makers_.emplace_back(process, i, stacks);
  }

  // The next few. Empty at the stream's end, or at a gap.
  std::span<const Operation> front(std::uint32_t stream) {
    Position& at = positions_[stream];
    if (at.next == at.batch.operations.size()) advance(stream);
    return std::span(at.batch.operations).subspan(at.next);
  }
  void pop(std::uint32_t stream, std::size_t count) { positions_[stream].next += count; }
  bool is_whole(std::uint32_t stream) const { return positions_[stream].batch.is_whole; }

 private:
  struct Position {
    Batch batch;
    std::size_t next = 0;
    bool is_read_ahead = false;
  };

  void advance(std::uint32_t stream) {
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
                        const std::function<void(std::span<const Operation>)>& take) {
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
    for (bool must_take = gives_up;; must_take = false) {
      const std::span<const Operation> next = streams.front(index);
      if (next.empty()) break;
      const Operation& operation = next.front();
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
      // Those that no other stream comes near are taken together.
      const auto is_alone = [&](const Operation& later) {
        return later.ticks <= end && !is_next_by(patience_from(later.ticks));
      };
      const auto last = waiting.empty() ? std::find_if_not(next.begin() + 1, next.end(), is_alone)
                                        : next.begin() + 1;
      take({next.begin(), last});
      streams.pop(index, static_cast<std::size_t>(last - next.begin()));
      for (const Turn& turn : waiting) turns.push(turn);
      waiting.clear();
    }
    if (!streams.is_whole(index)) return false;
  }
  return true;
}

}  // namespace ticktree::callgraph
