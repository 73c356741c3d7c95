// A whole stream at three levels of detail: coarse outlines, fine ones, and its chunks. A replay
// reads each stretch at the coarsest level that will do, so its work follows what is shown, and
// not the length of the run. It always goes from the stream's start to its end, so every call that
// it shows has its real beginning, end and duration.
//
// Once made, it may be read from several threads.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "callgraph/outline/outlined_run.h"
#include "callgraph/replay/timeline.h"

namespace ticktree::callgraph {

class StreamOutline {
 public:
  // `earlier` is the same stream as it was when its process had got less far, or null.
  StreamOutline(const trace::Process& process, std::uint32_t stream, const StreamOutline* earlier,
                const std::function<void()>& on_chunk);

  struct Picture {
    OutlineLimits limits;
    std::size_t most_chunks = 0;  // To read in full. Past that, detail gives way.
  };
  // Replays what a picture of the window has room for. Returns the grain of that, in ticks.
  std::uint64_t replay_picture(const LoadedProcess& process, const Picture& picture,
                               TimelineVisitor& visitor) const;

  // Replays every call of at least `least_ticks` that touches the window, and some others.
  void replay_calls(const LoadedProcess& process, TickRange window, std::uint64_t least_ticks,
                    TimelineVisitor& visitor, const std::function<void()>& on_chunk) const;

  // Cuts the window into parts of about so many chunks, in order.
  std::vector<TickRange> parts_of(TickRange window, std::size_t chunks) const;

  std::uint64_t damaged_chunks() const { return damaged_chunks_; }

 private:
  struct Run : OutlinedRun {
    trace::Outline bare;                      // Only the calls that are open at its ends.
    std::optional<trace::Chunk> stored_fine;  // Where `fine` is, if that is empty.
  };
  class Reader;

  void add_stored(const trace::Process& process);
  void add_missing(const trace::Process& process, const std::function<void()>& on_chunk);
  void add_run(OutlinedRun run, std::optional<trace::Chunk> stored_fine = {});

  std::uint32_t stream_;
  std::uint32_t last_sequence_ = 0;
  std::vector<std::shared_ptr<const Run>> runs_;  // In order.
  std::uint64_t damaged_chunks_ = 0;
};

}  // namespace ticktree::callgraph
