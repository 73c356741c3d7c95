// One recording of a program that is on standby: the command's side of trace/format/attachment.h.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "callgraph/replay/recording.h"
#include "platform/running.h"
#include "recorder/launch/raw_folder.h"
#include "recorder/options/recording_options.h"
#include "symbolizer/module.h"

namespace ticktree::recorder {

struct AttachRequest {
  std::uint32_t pid = 0;
  std::string output;         // Empty for the default name.
  bool is_temporary = false;  // No trace is wanted, only the raw files while it lasts.
  RecordingOptions options;
  symbolizer::SearchPaths search;
};

class Attachment {
 public:
  // The options must be complete. Throws if the process cannot be recorded as asked.
  Attachment(AttachRequest request, Notify notify, callgraph::Progress sealing_progress);
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  // Detaches. Raw files that have not been sealed are kept, unless they are temporary.
  ~Attachment();

  // Returns once every call is being recorded. Throws if the process does not take the request.
  void begin();
  // False once the process and its children have ended, or have gone back to standby.
  bool is_recording() const { return folder_.is_being_written(); }
  void detach();

  // Writes the trace, and calls `show` with it.
  void seal(const std::function<void(callgraph::Recording&)>& show);

  const platform::RunningProcess& process() const { return process_; }
  const RawFolder& folder() const { return folder_; }
  const symbolizer::SearchPaths& search() const { return request_.search; }

 private:
  void write_request();
  void make_family_look() const;

  AttachRequest request_;
  Notify notify_;
  callgraph::Progress progress_;
  platform::RunningProcess process_;
  std::uint64_t token_ = 0;
  std::filesystem::path request_folder_;
  RawFolder claimed_;  // Holds the trace's name.
  RawFolder folder_;   // The same, or one in the request's folder if the process cannot use that.
  std::shared_ptr<void> lock_;
};

}  // namespace ticktree::recorder
