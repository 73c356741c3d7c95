// Decides what a look at a thread from outside stands for. Windows tells how much processor time a
// thread has had, and where it is, but not whether it is running there.
#pragma once

#include <cstdint>

namespace ticktree::recorder {

class Account {
 public:
  enum class Seen {
    kRunning,       // Or preempted.
    kInSystemCall,  // Which may be work or a wait.
    kStopped,
  };

  struct Weight {
    std::uint64_t ns = 0;  // 0 if the look is no sample.
    std::uint64_t preempted_ns = 0;
  };

  Account(std::uint64_t wall_ns, std::uint64_t cpu_ns);

  // An idle thread is not disturbed.
  bool is_worth_a_look(std::uint64_t cpu_ns) const;

  // Time that a thread had before it began to wait goes to the next look that finds it running.
  Weight weigh(std::uint64_t wall_ns, std::uint64_t cpu_ns, Seen seen);

 private:
  std::uint64_t looked_at_ns_;
  std::uint64_t advanced_at_ns_;  // When its processor time was last seen to have risen,
  std::uint64_t advanced_to_ns_;  // and to what.
  std::uint64_t weighed_ns_;
  // The time in which it was ready to run, less what samples stand for.
  std::int64_t unexplained_ns_ = 0;
  bool was_running_ = true;
};

}  // namespace ticktree::recorder
