// A trace as it was at one moment, with all that is worked out once for many requests.
//
// `threads` may be read from any thread. Whatever loads processes anew adds to the table of
// functions, and so needs the session's lock.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/outline/stream_outline.h"
#include "callgraph/replay/gaps.h"
#include "report/style/job.h"

namespace ticktree::viewer {

struct TraceSource {
  callgraph::Recording recording;
  callgraph::Query query;
  report::ViewOptions options;
};

struct OutlinedThread {
  callgraph::ThreadInfo info;
  std::shared_ptr<const callgraph::LoadedProcess> process;
  callgraph::StreamOutline outline;
  std::vector<callgraph::Gap> gaps;

  // With both ends in it.
  callgraph::TickRange ticks_of(callgraph::Nanoseconds from, callgraph::Nanoseconds to) const {
    return {process->ticks_at(from), process->ticks_at(to + 1) - 1};
  }
};

class OpenTrace : public TraceSource {
 public:
  // `earlier` is the same run when it had got less far, or null. Functions keep their ids.
  OpenTrace(TraceSource source, const OpenTrace* earlier);
  OpenTrace(const OpenTrace&) = delete;
  OpenTrace& operator=(const OpenTrace&) = delete;

  // Whether its run goes on, or has yet to seal it.
  bool may_change() const { return may_change_; }

  callgraph::Profiles profiles;
  std::vector<OutlinedThread> threads;  // As in `profiles`.
  std::int64_t version;                 // Counts the times that the run was read again.

 private:
  void outline_threads(const OpenTrace* earlier);

  bool may_change_ = false;
};

}  // namespace ticktree::viewer
