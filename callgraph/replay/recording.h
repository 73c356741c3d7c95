// One or more traces, opened as a whole, and the question that is put to them.
//
// Processes are loaded one at a time and dropped again, so memory does not grow with their number.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include "callgraph/model/profile.h"
#include "callgraph/rules/rules.h"
#include "trace/file.h"
#include "trace/journal.h"
#include "trace/symbols.h"

namespace ticktree::callgraph {

// Gives a process's names. `embedded` is what a sealed trace holds.
using Resolver = std::function<trace::SymbolTable(const trace::Process&, const trace::Journal&,
                                                  std::optional<trace::SymbolTable> embedded)>;

// Told of work as it is done, from any thread.
using Progress = std::function<void(std::uint64_t done, std::uint64_t total)>;

class Recording;

struct Query {
  Rules rules;
  bool folds_standard_library = true;
  bool is_raw = false;
  bool is_running_time = false;  // Leave out blocked and preempted time.
  bool shows_inlined = false;    // Give the inlined bodies that samples fell in nodes of their own.
  bool replays = false;          // Ignore the totals that sealing stored.
  bool explains_waits = true;    // Fill `Profile::waits`, which takes a replay.
  bool omits_data = false;       // Leave out arguments, results and logged text.
  unsigned region_levels = 0;    // Roll regions up to this many levels of class; 0 for all.
  std::optional<Nanoseconds> from_ns;
  std::optional<Nanoseconds> to_ns;
  // An earlier snapshot of the same run, which ends at `from_ns`. Its totals are taken away, which
  // also works for a summary and for the counts of muted functions.
  std::shared_ptr<Recording> earlier;
  std::vector<std::string> threads;    // Ids or globs of names; all if empty.
  std::vector<std::string> processes;  // Pids, globs of programs, or "rank:N"; all if empty.
  // The indices of a process and of its stream. If there are any, they stand in for `threads`.
  std::set<std::pair<std::uint32_t, std::uint32_t>> streams;

  bool has_window() const { return from_ns || to_ns; }
};

class Recording {
 public:
  Recording(const std::vector<std::filesystem::path>& paths, Resolver resolver,
            Progress progress = {});

  std::vector<trace::Process> processes;
  trace::Diagnostics damage;
  std::shared_ptr<FunctionTable> functions;  // Grows as processes are loaded.
  Resolver resolve;
  Progress progress;
  std::uint64_t origin_unix_ns = 0;  // Where the timeline starts.

  bool has_timeline() const;  // False if there is nothing but summaries.
};

bool is_same_process(const trace::Process& left, const trace::Process& right);

// Reports progress over some passes through every chunk of events.
class WorkCounter {
 public:
  explicit WorkCounter(const Recording& recording, std::uint64_t passes = 1);
  ~WorkCounter();
  void count_chunk();

 private:
  const Progress& progress_;
  std::uint64_t total_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
};

}  // namespace ticktree::callgraph
