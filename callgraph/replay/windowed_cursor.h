// Feeds a stream's chunks to a visitor of the decoder, cut to a window of time if there is one.
#pragma once

#include <optional>

#include "callgraph/replay/stream_cursor.h"
#include "callgraph/replay/window.h"

namespace ticktree::callgraph {

template <typename Visitor>
class WindowedCursor : public StreamCursor {
 public:
  // The visitor must outlive this.
  WindowedCursor(Visitor& visitor, std::optional<TickRange> range) : visitor_(visitor) {
    if (range) window_.emplace(visitor, range->from, range->to);
  }

  bool has_window() const { return window_.has_value(); }
  bool is_past_window() const { return window_ && window_->is_past(); }

  void feed(const Events& events, std::uint32_t site_count) {
    apply([&](auto& target) { StreamCursor::feed(events, site_count, target); });
  }
  void run_out(std::uint64_t end_ticks) {
    apply([&](auto& target) { StreamCursor::run_out(end_ticks, target); });
  }
  // Ends every open frame.
  void unwind(format::Code how) {
    apply([&](auto& target) { decoder.unwind(how, target); });
  }

 private:
  template <typename Action>
  void apply(Action action) {
    window_ ? action(*window_) : action(visitor_);
  }

  Visitor& visitor_;
  std::optional<Window<Visitor>> window_;
};

}  // namespace ticktree::callgraph
