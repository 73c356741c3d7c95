// Live bytes as they rise and fall: for the process, each tag, each heap and each source of blocks.
#pragma once

#include <cstdint>
#include <vector>

#include "trace/format/inlining.h"

namespace ticktree::callgraph {

// Thins a curve as it is drawn: of each stretch of time, it keeps the highest point and the last.
class Series {
 public:
  struct Point {
    std::uint64_t ticks = 0;
    std::uint64_t bytes = 0;
  };

  explicit Series(std::uint64_t stretch_ticks) : stretch_(stretch_ticks) {}

  TICKTREE_HOT_INLINE void add(Point point) {
    if (!is_open_ || point.ticks - opened_ > stretch_) {
      flush();
      is_open_ = true;
      opened_ = point.ticks;
      highest_ = point;
    }
    if (point.bytes > highest_.bytes) highest_ = point;
    last_ = point;
  }

  const std::vector<Point>& finish() {
    flush();
    return points_;
  }

 private:
  TICKTREE_OUT_OF_LINE void flush() {
    if (is_open_) points_.push_back(highest_);
    if (is_open_ && last_.bytes != highest_.bytes) points_.push_back(last_);
    is_open_ = false;
  }

  std::uint64_t stretch_;
  std::uint64_t opened_ = 0;
  bool is_open_ = false;
  Point highest_;
  Point last_;
  std::vector<Point> points_;
};

struct Gauge {
  std::uint64_t bytes = 0;
  std::uint64_t peak = 0;

  // Returns whether this is a new peak. A fall is a change that wraps around.
  bool change(std::uint64_t amount) {
    bytes += amount;
    if (bytes <= peak) return false;
    peak = bytes;
    return true;
  }
};

// The bytes of one part of a gauge. It knows what it held at the gauge's latest peak without being
// told of each peak: if there has been one since it last changed, it held what it holds now.
class Share {
 public:
  void change(std::uint64_t amount, std::uint64_t peaks) {
    at_peak_ = at_peak(peaks);
    peaks_ = peaks;
    bytes_ += amount;
  }
  std::uint64_t at_peak(std::uint64_t peaks) const { return peaks == peaks_ ? at_peak_ : bytes_; }

 private:
  std::uint64_t bytes_ = 0;
  std::uint64_t at_peak_ = 0;
  std::uint64_t peaks_ = 0;
};

}  // namespace ticktree::callgraph
