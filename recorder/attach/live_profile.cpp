#include "recorder/attach/live_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/sealing.h"
#include "callgraph/replay/moments.h"
#include "callgraph/replay/threads.h"
#include "trace/error.h"

namespace ticktree::recorder {
namespace {

namespace fs = std::filesystem;

bool keeps_recent_calls(const trace::Process& process) {
  return process.header.mode != format::Mode::kSummary && !process.header.stopped_ticks;
}

}  // namespace

LiveProfile::LiveProfile(callgraph::Resolver resolver, callgraph::Query query)
    : resolver_(std::move(resolver)), query_(std::move(query)) {
  query_.explains_waits = false;
}

LiveProfile::~LiveProfile() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

fs::path LiveProfile::take_snapshot(callgraph::Recording& recording) {
  if (folder_.empty()) {
    const fs::path folder =
        fs::temp_directory_path() / fmt::format("ticktree-live-{}", std::random_device()());
    if (!fs::create_directory(folder)) throw Error(folder.string() + " is in the way. Try again.");
    folder_ = folder;
    fs::permissions(folder_, fs::perms::owner_all);
  }
  const fs::path path = folder_ / fmt::format("{}.ticks", ++taken_);
  callgraph::seal(recording, path, {});
  return path;
}

LiveProfile::Stretch LiveProfile::read(const std::vector<fs::path>& traces) {
  callgraph::Recording recording(traces, resolver_);
  callgraph::Query query = query_;
  if (std::ranges::all_of(recording.processes, keeps_recent_calls)) {
    query.from_ns = std::max<callgraph::Nanoseconds>(callgraph::end_of(recording) - kSpanNs, 0);
  } else {
    const fs::path path = take_snapshot(recording);
    recording = callgraph::Recording({path}, resolver_);
    const callgraph::Nanoseconds end = callgraph::end_of(recording);
    for (; snapshots_.size() > 1 && end - snapshots_[1].end_ns >= kSpanNs; snapshots_.pop_front())
      fs::remove(snapshots_[0].path);
    if (!snapshots_.empty())
      callgraph::start_after(
          std::make_shared<callgraph::Recording>(std::vector{snapshots_[0].path}, resolver_),
          recording, query);
    snapshots_.push_back({path, end});
  }
  Stretch stretch = {callgraph::build_trees(recording, query, false).merged};
  // A flight recording may reach back less far than was asked.
  callgraph::Nanoseconds begin = INT64_MAX;
  const callgraph::Nanoseconds end = callgraph::end_of(recording);
  for (const callgraph::ThreadInfo& thread : stretch.profile.threads)
    begin = std::min(begin, thread.begin_ns);
  if (!stretch.profile.diagnostics.count(trace::Diagnostic::kRecentPastOnly))
    begin = query.from_ns.value_or(0);
  stretch.length_ns = std::max<callgraph::Nanoseconds>(end - std::min(begin, end), 1);
  return stretch;
}

}  // namespace ticktree::recorder
