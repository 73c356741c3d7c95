#include "recorder/sampler/inbox.h"

#include <cstring>
#include <utility>

namespace ticktree::recorder {

using format::OutsideSample;

OutsideSample Inbox::sample_at(std::size_t offset) const {
  OutsideSample sample;
  std::memcpy(&sample, &bytes_[offset], sizeof sample);
  return sample;
}

void Inbox::append(const OutsideSample& sample, std::span<const std::byte> stack) {
  last_ = bytes_.size();
  bytes_.resize(last_ + sizeof sample);
  std::memcpy(&bytes_[last_], &sample, sizeof sample);
  bytes_.insert(bytes_.end(), stack.begin(), stack.end());
}

void Inbox::add_to_last(const OutsideSample& sample) {
  OutsideSample sum = sample_at(last_);
  sum.ns += sample.ns;
  sum.preempted_ns += sample.preempted_ns;
  std::memcpy(&bytes_[last_], &sum, sizeof sum);
}

void Inbox::halve() {
  const Inbox old = std::exchange(*this, {});
  std::uint64_t total_ns = 0;
  std::size_t count = 0;
  for (std::size_t at = 0; at < old.bytes_.size(); ++count) {
    const OutsideSample sample = old.sample_at(at);
    const auto stack = old.bytes().subspan(at + sizeof sample, sample.stack_bytes);
    count % 2 ? add_to_last(sample) : append(sample, stack);
    total_ns += sample.ns;
    at += sizeof sample + stack.size();
  }
  least_ns_ = count ? 2 * total_ns / count : 0;
}

std::size_t Inbox::add(OutsideSample sample, std::span<const std::byte> stack) {
  if (!bytes_.empty() && sample_at(last_).ns < least_ns_) {
    add_to_last(sample);
    return last_;
  }
  sample.stack_bytes = stack.size();
  std::size_t changed = bytes_.size();
  for (; bytes_.size() + sizeof sample + stack.size() > format::kInboxBytes; changed = 0) halve();
  append(sample, stack);
  return changed;
}

void Inbox::clear() {
  bytes_.clear();
  last_ = least_ns_ = 0;
}

}  // namespace ticktree::recorder
