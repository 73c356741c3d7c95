// The second stage of build_profile.h: one pass over the timeline for all that needs it.
#include <algorithm>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/line_times.h"
#include "callgraph/replay/threads.h"
#include "callgraph/waits/wait_analysis.h"

namespace ticktree::callgraph {
namespace {

// What takes part in the pass over one process. Any may be null.
struct Analyses {
  LineTimer* lines;
  WaitAnalysis* waits;
  TimelineVisitor* also;
};

// Reads each chunk that some analysis needs once. Returns how many of them were damaged.
std::uint64_t pass_over_thread(const LoadedProcess& process, std::uint32_t stream,
                               const Analyses& analyses, WorkCounter& work) {
  const ThreadInfo thread = identify_thread(process, stream);
  const bool is_selected = process.selects(thread);
  const bool has_visitor =
      is_selected && analyses.also && analyses.also->begin_thread(process, thread);
  const auto files = is_selected && analyses.waits ? analyses.waits->file_counter() : nullptr;
  const auto locks = analyses.waits ? analyses.waits->lock_finder(thread) : nullptr;
  LineTimer* const lines = is_selected ? analyses.lines : nullptr;

  VisitorGroup in_window;
  if (has_visitor) in_window.members.push_back(analyses.also);
  if (files) in_window.members.push_back(files.get());
  std::vector<std::unique_ptr<CallFeed>> feeds;
  if (locks && process.query.has_window()) {
    feeds.push_back(std::make_unique<CallFeed>(process, stream, *locks, std::nullopt));
  } else if (locks) {
    in_window.members.push_back(locks.get());
  }
  if (!in_window.members.empty()) {
    TimelineVisitor& visitor = in_window.members.size() == 1 ? *in_window.members[0] : in_window;
    feeds.push_back(std::make_unique<CallFeed>(process, stream, visitor, process.window()));
  }

  StreamReader reader(process.process, stream);
  if (!locks) reader.seek(process.from_ticks());
  while (!reader.at_end() &&
         ((lines && lines->wants_more()) || std::ranges::any_of(feeds, &CallFeed::wants_more))) {
    work.count_chunk();
    const std::optional<Events> events = reader.next();
    if (!events) continue;
    if (lines) lines->feed(*events);
    for (const std::unique_ptr<CallFeed>& feed : feeds) {
      if (feed->wants_more()) feed->feed(*events);
    }
  }
  for (const std::unique_ptr<CallFeed>& feed : feeds) feed->close();
  if (lines) lines->end_thread();
  if (has_visitor) analyses.also->end_thread();
  return reader.diagnostics.count(trace::Diagnostic::kDamagedChunks);
}

}  // namespace

void add_timeline_analyses(Recording& recording, const Query& query, Profiles& profiles,
                           TimelineVisitor* also) {
  Profile& profile = profiles.merged;
  const bool wants_waits = profile.has_waits && query.explains_waits && recording.has_timeline();
  if (!also && !wants_waits && !profiles.has_basic_blocks) return;
  WaitAnalysis waits;
  WorkCounter work(recording);
  std::uint64_t damaged = 0;
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    const LoadedProcess process = LoadedProcess::with_names(recording, query, index);
    if (!process.is_selected() || !has_timeline(process.process)) continue;
    const auto lines = has_basic_blocks(process) ? std::make_unique<LineTimer>(process) : nullptr;
    const bool has_waits = wants_waits && WaitAnalysis::applies_to(process);
    if (!also && !has_waits && !lines) continue;
    if (has_waits) waits.begin_process(process);
    for (std::uint32_t stream = 0; stream < process.process.streams.size(); ++stream)
      damaged += pass_over_thread(process, stream,
                                  {lines.get(), has_waits ? &waits : nullptr, also}, work);
    if (has_waits) waits.end_process();
    if (lines) lines->add_to(profile);
  }
  if (wants_waits) profile.waits = std::make_shared<WaitProfile>(waits.finish());
  // The first stage has counted them too, unless it read totals alone.
  if (!profile.diagnostics.count(trace::Diagnostic::kDamagedChunks))
    profile.diagnostics.add(trace::Diagnostic::kDamagedChunks, damaged);
}

}  // namespace ticktree::callgraph
