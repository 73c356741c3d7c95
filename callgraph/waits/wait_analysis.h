// Builds a WaitProfile from the timelines of one process after another.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "callgraph/model/wait_profile.h"
#include "callgraph/waits/mutex_waits.h"

namespace ticktree::callgraph {

class WaitAnalysis {
 public:
  // Whether the process has anything to find.
  static bool applies_to(const LoadedProcess& process);

  void begin_process(const LoadedProcess& process);
  // A visitor for the query's window of a selected thread. Null if no file was used.
  std::unique_ptr<TimelineVisitor> file_counter();
  // A visitor for the whole of any thread, since a wait may begin before the window and a holder
  // let go after it. Null if no lock was waited for.
  std::unique_ptr<TimelineVisitor> lock_finder(const ThreadInfo& thread);
  void end_process();

  WaitProfile finish();

 private:
  struct FileSums {
    FileTotals totals;
    std::map<FunctionId, FileTotals> callers;
  };
  class FileCounter;

  const LoadedProcess* process_ = nullptr;
  bool has_files_ = false;
  std::optional<MutexWaits> locks_;
  std::map<std::pair<FunctionId, FunctionId>, Contention> contention_;  // By waiter and holder.
  std::map<std::string, FileSums> files_;
  Nanoseconds unheld_ns_ = 0;
};

}  // namespace ticktree::callgraph
