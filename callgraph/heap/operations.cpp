#include "callgraph/heap/operations.h"

#include <queue>

#include "callgraph/fold.h"

namespace ticktree::callgraph {
namespace {

constexpr std::uint64_t kClockSlack = 1U << 14;

// A visitor of the decoder.
class StreamOperations {
 public:
  StreamOperations(const LoadedProcess& process, std::uint32_t stream, ShadowStacks& stacks)
      : process_(process), stream_(stream), stacks_(stacks) {}

  // Reads on, if need be, to a chunk that has operations.
  bool has_next(trace::ChunkReader& reader) {
    if (next < operations.size()) return true;
    const std::vector<trace::Chunk>& chunks = process_.process.streams[stream_].events;
    operations.clear();
    next = 0;
    while (operations.empty() && is_whole && chunk_ < chunks.size()) {
      const std::optional<Events> events = Events::read(reader, chunks[chunk_]);
      is_whole = events && events->header.sequence == chunk_++;
      if (is_whole) cursor_.feed(*events, process_.site_count(), *this);
    }
    if (operations.empty()) operations.shrink_to_fit();
    return !operations.empty();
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
  void note(std::uint32_t code, const format::Fields& fields) {
    if (code < format::kAllocate || code > format::kScanned) return;
    while (known_.size() <= sites_.size())
      known_.push_back(stacks_.push(known_.back(), sites_[known_.size() - 1]));
    const Place place = {known_.back(), static_cast<std::uint32_t>(fields[0])};
    operations.push_back({now_, code, stream_, place, fields});
  }

  std::vector<Operation> operations;
  std::size_t next = 0;
  bool is_whole = true;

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
  std::vector<StreamOperations> streams;
  using Turn = std::pair<std::uint64_t, std::uint32_t>;  // No operation of the stream is earlier.
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (const trace::Stream& stream : process.process.streams) {
    const auto index = static_cast<std::uint32_t>(streams.size());
    streams.emplace_back(process, index, stacks);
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
  std::vector<Turn> waiting;  // With an early operation; each tries again after any that is taken.
  while (!waiting.empty() || is_next_by(end)) {
    const bool gives_up = !waiting.empty() && !is_next_by(patience_from(waiting[0].first));
    const std::uint32_t index = gives_up ? waiting[0].second : turns.top().second;
    if (gives_up) waiting.erase(waiting.begin());
    if (!gives_up) turns.pop();
    StreamOperations& stream = streams[index];
    for (bool must_take = gives_up; stream.has_next(reader); must_take = false) {
      const Operation& operation = stream.operations[stream.next];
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
      ++stream.next;
      for (const Turn& turn : waiting) turns.push(turn);
      waiting.clear();
    }
    if (!stream.is_whole) return false;
  }
  return true;
}

}  // namespace ticktree::callgraph
