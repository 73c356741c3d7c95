// How `ticktree run` samples a program on Windows, which has no signal to interrupt a thread by.
//
//   run        makes a SampleBoard in shared memory, and names it in kSampleBoardVariable
//   thread     takes a Seat at its first hook
//   run        suspends the thread, adds an OutsideSample to its inbox, closes its ring, resumes it
//   thread     finds the ring closed at its next hook, and turns its inbox into events
//
// No hook has committed in between, so the thread's shadow stack is still that of the samples. None
// of this reaches a trace. The command takes no lock, and the program runs no code for it.
#pragma once

#include <stdint.h>

namespace ticktree::format {

// The 1 is this protocol's version.
constexpr const char* kSampleBoardVariable = "TICKTREE_SAMPLE_BOARD_1";

constexpr uint32_t kInboxBytes = 512U << 10;

struct OutsideSample {
  uint64_t wall_ns;  // By QueryPerformanceCounter.
  uint64_t ns;       // The processor time that it stands for.
  uint64_t preempted_ns;
  uint64_t pc;
  uint64_t sp;
  uint64_t fp;
  uint64_t stack_bytes;  // A copy of so many from `sp` up follows. A multiple of 8.
};

struct Seat {
  // The thread moves it on to kLeft, and the command back to kVacant.
  enum State : uint32_t { kVacant, kTaken, kReady, kLeft };

  uint32_t state;

  // These are set before it is kReady. Addresses are in the thread's process.
  uint32_t process_id;
  uint32_t thread_id;
  uint64_t created;       // As GetThreadTimes has it. Windows soon reuses ids.
  uint64_t first_cpu_ns;  // The thread's processor time until then.
  uint64_t inbox;
  uint64_t ring_limit;  // A word that is zeroed to close the ring.
  // The CFA of the top frame lies at (*top >> top_shift) * frame_bytes + cfa_offset.
  uint64_t top;
  uint32_t top_shift;
  uint32_t frame_bytes;
  uint32_t cfa_offset;

  uint32_t has_failed;  // Windows does not let the command at the thread.
  uint32_t used_bytes;  // Of the inbox.
  // While the thread is protected the command leaves it alone, and only adds to `runtime_ns`.
  uint32_t is_protected;
  uint64_t runtime_ns;
};

struct SampleBoard {
  static constexpr uint32_t kSeats = 8192;
  static constexpr uint32_t kSpared = 256;

  // Of QueryThreadCycleTime. 0 where that fails, and processor time is GetThreadTimes'.
  uint64_t cycles_per_ms;
  uint32_t is_open;
  uint32_t used_seats;  // None past these has ever been taken.
  // SuspendThread returns a count, which must not include the command's suspension. So the program
  // spares its target and then reads `held`, and the command does the reverse. Both are thread ids.
  uint32_t held;
  uint32_t spared[kSpared];
  Seat seats[kSeats];

  uint32_t& spared_place(uint32_t thread_id) { return spared[thread_id / 4 % kSpared]; }

  uint64_t ns_of_cycles(uint64_t cycles) const {
    constexpr uint64_t kMs = 1000000;
    return cycles / cycles_per_ms * kMs + cycles % cycles_per_ms * kMs / cycles_per_ms;
  }
};

}  // namespace ticktree::format
