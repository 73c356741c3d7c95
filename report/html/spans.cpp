#include "report/html/spans.h"

#include <algorithm>
#include <utility>

namespace ticktree::report {

using callgraph::Call;
using callgraph::Nanoseconds;

Span Span::of(const Call& left, std::uint64_t order, std::uint64_t last_order) {
  return {order,
          last_order,
          left.begin_ns,
          left.end_ns,
          left.duration_ns,
          left.function,
          left.depth,
          left.end == Call::End::kOpen,
          left.is_resumed || left.end == Call::End::kSuspended};
}

SpanThinner::SpanThinner(std::size_t threads, Nanoseconds length_ns, std::size_t budget)
    : length_ns_(length_ns),
      budget_(budget),
      last_calls_(
          std::clamp<std::size_t>(budget / 2 / std::max<std::size_t>(threads, 1), 16, 4096)),
      kept_(threads) {}

void SpanThinner::add(std::size_t thread, const Span& span, Nanoseconds whole_ns) {
  if (span.function >= slowest_.size()) slowest_.resize(span.function + 1);
  if (whole_ns > slowest_[span.function].duration_ns)
    slowest_[span.function] = {whole_ns, thread, span.order};
  // Two moments lie in different cells at every grain up to the highest bit in which they differ.
  const Nanoseconds weight =
      ((span.begin_ns ^ span.end_ns) | (std::exchange(last_end_ns_, span.end_ns) ^ span.end_ns)) &
      INT64_MAX;
  recent_.push_back({span, span.is_open ? INT64_MAX : weight});
  if (recent_.size() <= last_calls_) return;
  std::vector<Weighed>& kept = kept_[thread];
  if (stays(thread, recent_.front(), kept.empty() ? nullptr : &kept.back())) {
    kept.push_back(recent_.front());
    if (++count_ > budget_) coarsen();
  }
  recent_.pop_front();
}

void SpanThinner::end_thread(std::size_t thread) {
  for (const Weighed& span : recent_) kept_[thread].push_back({span, INT64_MAX});
  count_ += recent_.size();
  recent_.clear();
  last_end_ns_ = -1;
  if (count_ > budget_) coarsen();
}

bool SpanThinner::stays(std::size_t thread, const Weighed& span, const Weighed* kept_before) const {
  const Slowest& slowest = slowest_[span.function];
  // A call that ended earlier and began later lies within this one.
  return span.weight >= grain_ns_ || (kept_before && kept_before->order > span.order) ||
         (slowest.thread == thread && slowest.order == span.order);
}

void SpanThinner::coarsen() {
  while (count_ > budget_ * 3 / 4 && grain_ns_ < length_ns_ / 1024) {
    grain_ns_ = std::max<Nanoseconds>(2 * grain_ns_, 16);
    for (std::size_t thread = 0; thread < kept_.size(); ++thread) {
      std::vector<Weighed>& spans = kept_[thread];
      std::size_t kept = 0;
      for (const Weighed& span : spans) {
        if (stays(thread, span, kept ? &spans[kept - 1] : nullptr)) spans[kept++] = span;
      }
      count_ -= spans.size() - kept;
      spans.resize(kept);
    }
  }
  // Very deep stacks cannot be thinned below their depth.
  if (count_ > budget_ * 3 / 4) budget_ *= 2;
}

std::vector<Span> SpanThinner::take(std::size_t thread) {
  const std::vector<Weighed> kept = std::move(kept_[thread]);
  std::vector<Span> spans(kept.begin(), kept.end());
  std::ranges::sort(spans, {}, &Span::order);
  return spans;
}

}  // namespace ticktree::report
