// One recorded run of a program: claims the trace's name, starts the program with the runtime in
// it, and seals what its processes wrote.
//
// From the program's start until the sealing is done there is no file of the trace's name, only its
// raw folder. So however the run ends, nobody can take an earlier trace for this one.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "callgraph/replay/recording.h"
#include "platform/process.h"
#include "recorder/launch/raw_folder.h"
#include "recorder/options/recording_options.h"
#include "symbolizer/module.h"

namespace ticktree::recorder {

struct RunRequest {
  std::vector<std::string> command;
  std::string output;  // Empty for the default name.
  RecordingOptions options;
  symbolizer::SearchPaths search;
};

// This process's rank in an MPI or Slurm job, if it is part of one.
std::optional<std::string> job_rank();

// For --mode off and standby: becomes the program, so that `attach` can be given this process's id.
[[noreturn]] void run_unrecorded(const RunRequest& request, const Notify& notify);

class Run {
 public:
  // The options must be complete. Throws if the program cannot be recorded as asked.
  Run(RunRequest request, Notify notify, callgraph::Progress sealing_progress);

  // Waits until the program has ended. Throws if it cannot be started.
  const platform::Outcome& launch();

  // Writes the trace, calls `show` with it, and removes the raw folder unless a process still
  // records there. If nothing was recorded, it tells the user why instead.
  void seal(const std::function<void(callgraph::Recording&)>& show);

  const RawFolder& folder() const { return folder_; }
  bool is_outlived() const { return is_outlived_; }  // By a process that goes on recording.

 private:
  platform::Launch prepare() const;
  void set_earlier_trace_aside();
  void explain_empty_folder() const;
  void explain_no_calls() const;

  RunRequest request_;
  Notify notify_;
  callgraph::Progress progress_;
  RawFolder folder_;
  platform::Outcome outcome_;
  bool has_set_aside_ = false;
  bool is_outlived_ = false;
};

}  // namespace ticktree::recorder
