// The board, and the thread of the command that goes round its seats.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>
#include <thread>

#include "recorder/sampler/sampler.h"
#include "recorder/sampler/windows_thread.h"

namespace ticktree::recorder {
namespace {

using format::SampleBoard;
using format::Seat;

constexpr std::uint64_t kMs = 1'000'000;
// Between rounds the sampler rests for so many times as long as one takes, within these bounds.
constexpr std::uint64_t kRestFactor = 8;
constexpr std::uint64_t kShortestRestNs = kMs;
constexpr std::uint64_t kLongestRestNs = 16 * kMs;
constexpr unsigned kRoundsBetweenSweeps = 64;

// A thread's cycles are those of the time-stamp counter. 0 if Windows does not count them.
std::uint64_t measure_cycles_per_ms() {
  if (ULONG64 cycles = 0; !QueryThreadCycleTime(GetCurrentThread(), &cycles) || !cycles) return 0;
  struct Pair {
    std::uint64_t cycles;
    std::uint64_t ns;
  };
  // The closest of a few, since we may be preempted between the two clocks.
  const auto read_pair = [] {
    Pair best = {};
    for (std::uint64_t tried = 0, closest = UINT64_MAX; tried < 8; ++tried) {
      const Pair pair = {__rdtsc(), wall_ns()};
      if (const std::uint64_t took = __rdtsc() - pair.cycles; took < closest) {
        closest = took;
        best = pair;
      }
    }
    return best;
  };
  const Pair first = read_pair();
  while (wall_ns() < first.ns + kMs) YieldProcessor();
  const Pair last = read_pair();
  return (last.cycles - first.cycles) * kMs / (last.ns - first.ns);
}

// Unlike timeBeginPeriod, a high-resolution timer changes nothing for other programs.
platform::Handle make_timer() {
  constexpr DWORD kHighResolution = 2;
  const HANDLE timer = CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS);
  return platform::owned(timer ? timer : CreateWaitableTimerW(nullptr, FALSE, nullptr));
}

class Sampler {
 public:
  Sampler(platform::Handle section, SampleBoard& board)
      : section_(std::move(section)), board_(board), timer_(make_timer()) {
    board_.cycles_per_ms = measure_cycles_per_ms();
    shared(board_.is_open) = 1;
    thread_ = std::thread([this] { run(); });
  }
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  ~Sampler() {
    shared(board_.is_open) = 0;
    thread_.join();
    UnmapViewOfFile(&board_);
  }

 private:
  void run() {
    // So that a thread which we have suspended is not left waiting for us.
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    try {
      for (unsigned round = 0; shared(board_.is_open); ++round) {
        const std::uint64_t began = wall_ns();
        go_round(round % kRoundsBetweenSweeps == 0);
        rest(std::clamp(kRestFactor * (wall_ns() - began), kShortestRestNs, kLongestRestNs));
      }
    } catch (const std::bad_alloc&) {
      shared(board_.held) = 0;
      shared(board_.is_open) = 0;
    }
  }

  void go_round(bool sweeps) {
    const std::uint32_t used = std::min(shared(board_.used_seats).load(), SampleBoard::kSeats);
    for (std::uint32_t i = 0; i < used; ++i) {
      Seat& seat = board_.seats[i];
      bool is_over = shared(seat.state) == Seat::kLeft;
      if (shared(seat.state) == Seat::kReady) {
        SampledThread& thread = threads_.try_emplace(i, board_, seat).first->second;
        thread.look();
        is_over = sweeps && thread.has_lost_its_process();
      }
      if (!is_over) continue;
      threads_.erase(i);
      shared(seat.state) = Seat::kVacant;
    }
  }

  // For a time that varies, so that a periodic program does not fall into step with us.
  void rest(std::uint64_t ns) {
    LARGE_INTEGER due;
    due.QuadPart = -static_cast<LONGLONG>((ns * 3 / 4 + random_() % (ns / 2)) / 100);
    if (timer_ && SetWaitableTimer(timer_.get(), &due, 0, nullptr, nullptr, FALSE)) {
      WaitForSingleObject(timer_.get(), INFINITE);
    } else {
      Sleep(static_cast<DWORD>(ns / kMs));
    }
  }

  platform::Handle section_;
  SampleBoard& board_;
  platform::Handle timer_;
  std::map<std::uint32_t, SampledThread> threads_;  // By seat.
  std::minstd_rand random_;
  std::thread thread_;
};

}  // namespace

std::shared_ptr<void> start_sampler(platform::Launch& launch) {
  const std::string name = fmt::format("ticktree-samples-{}-{}", GetCurrentProcessId(), wall_ns());
  launch.variables[format::kSampleBoardVariable] = name;
  const HANDLE section = CreateFileMappingA(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0,
                                            sizeof(SampleBoard), name.c_str());
  const bool is_new = GetLastError() != ERROR_ALREADY_EXISTS;
  platform::Handle owner = platform::owned(section);
  void* const view = owner && is_new ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0) : nullptr;
  if (!view) return nullptr;
  return std::make_shared<Sampler>(std::move(owner), *static_cast<SampleBoard*>(view));
}

}  // namespace ticktree::recorder
