// One thread of the program, as the sampler sees it from outside.
#pragma once

#include <atomic>
#include <optional>

#include "platform/windows/win32.h"
#include "recorder/sampler/account.h"
#include "recorder/sampler/inbox.h"

namespace ticktree::recorder {

// For a word of the board.
template <typename T>
std::atomic_ref<T> shared(T& word) {
  return std::atomic_ref<T>(word);
}

std::uint64_t wall_ns();  // As the runtime reads it.

class SampledThread {
 public:
  SampledThread(format::SampleBoard& board, format::Seat& seat);

  void look();
  bool has_lost_its_process() const;

 private:
  std::optional<std::uint64_t> read_cpu_ns() const;
  bool is_suspended() const;
  void look_while_held(std::uint64_t cpu_ns);
  void count_for_runtime(std::uint64_t cpu_ns);
  bool is_in_system_call(std::uint64_t pc) const;
  std::span<const std::byte> copy_stack(std::uint64_t sp);
  bool deliver(const format::OutsideSample& sample);
  bool read(std::uint64_t address, void* data, std::size_t size) const;
  bool write(std::uint64_t address, const void* data, std::size_t size) const;

  format::SampleBoard& board_;
  format::Seat& seat_;
  const format::Seat facts_;  // The seat as it was when it became ready.
  platform::Handle process_;
  platform::Handle thread_;  // Null if it cannot be sampled.
  bool was_gone_ = false;
  Account account_;
  Inbox inbox_;
  std::vector<std::byte> stack_;
};

}  // namespace ticktree::recorder
