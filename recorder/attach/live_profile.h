// The last few seconds of a program that is running, as often as they are asked for.
#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <vector>

#include "callgraph/replay/recording.h"

namespace ticktree::recorder {

class LiveProfile {
 public:
  static constexpr callgraph::Nanoseconds kSpanNs = 3'000'000'000;

  LiveProfile(callgraph::Resolver resolver, callgraph::Query query);
  LiveProfile(const LiveProfile&) = delete;
  LiveProfile& operator=(const LiveProfile&) = delete;
  ~LiveProfile();

  struct Stretch {
    callgraph::Profile profile;
    callgraph::Nanoseconds length_ns;
  };
  // `traces` are raw files that are being written, or their folders.
  Stretch read(const std::vector<std::filesystem::path>& traces);

 private:
  struct Snapshot {
    std::filesystem::path path;
    callgraph::Nanoseconds end_ns;
  };

  std::filesystem::path take_snapshot(callgraph::Recording& recording);

  callgraph::Resolver resolver_;
  callgraph::Query query_;
  // A summary has no timeline to cut, so its recent past is the difference between two snapshots.
  std::filesystem::path folder_;
  std::deque<Snapshot> snapshots_;
  std::size_t taken_ = 0;
};

}  // namespace ticktree::recorder
