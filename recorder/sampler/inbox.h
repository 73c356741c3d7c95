// The command's copy of one thread's inbox; see trace/format/sample_board.h.
//
// A thread that calls no hook for long does not empty it. Neighbouring samples are then merged in
// pairs, so that a bounded number stand evenly for all of that time.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "trace/format/sample_board.h"

namespace ticktree::recorder {

class Inbox {
 public:
  // Returns the offset from which `bytes` have changed. `stack` is far smaller than an inbox.
  std::size_t add(format::OutsideSample sample, std::span<const std::byte> stack);
  void clear();

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  format::OutsideSample sample_at(std::size_t offset) const;
  void append(const format::OutsideSample& sample, std::span<const std::byte> stack);
  void add_to_last(const format::OutsideSample& sample);
  void halve();

  std::vector<std::byte> bytes_;
  std::size_t last_ = 0;        // The offset of the last sample.
  std::uint64_t least_ns_ = 0;  // What one has to stand for before another is begun.
};

}  // namespace ticktree::recorder
