// How each process ended, and what it was doing then.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

// What processes learnt by waiting for their children: the "child PID" properties of their
// journals.
class ChildStatuses {
 public:
  explicit ChildStatuses(const Recording& recording);

  // As a shell gives it. Nothing if its parent was not recording, or did not wait for it.
  std::optional<std::string> of(const Recording& recording, std::uint32_t index) const;

 private:
  std::map<std::pair<std::uint32_t, std::string>, std::string>
      statuses_;  // By parent and property.
};

struct LastCalls {
  ThreadInfo thread;  // The one that is known to have ended the process, or the last to be active.
  bool is_certain = false;
  std::vector<FunctionId> open;  // Outermost first.
  Nanoseconds innermost_begin_ns = 0;
};

struct ProcessEnding {
  std::uint32_t process = 0;
  std::optional<int> status;  // As a shell gives it.
  bool is_cut_short = false;
  std::optional<LastCalls> last_calls;  // If it was cut short with calls open, on a timeline.

  // The signal that killed it, or 0. A process that got to its exit chose such a status itself.
  int signal() const {
    return is_cut_short && status > 128 && status <= 128 + 64 ? *status - 128 : 0;
  }
};

// Of the selected processes that failed, or vanished with no status known.
std::vector<ProcessEnding> find_bad_endings(Recording& recording, const Query& query);

}  // namespace ticktree::callgraph
