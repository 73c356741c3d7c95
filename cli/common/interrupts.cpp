#include "cli/common/interrupts.h"

#include <algorithm>
#include <csignal>
#include <thread>

namespace ticktree::cli {
namespace {

volatile std::sig_atomic_t is_interrupted = 0;

void note_interrupt(int number) {
  is_interrupted = 1;
  std::signal(number, SIG_DFL);
}

}  // namespace

void catch_interrupts() {
  std::signal(SIGINT, note_interrupt);
  std::signal(SIGTERM, note_interrupt);
#ifndef _WIN32
  std::signal(SIGPIPE, note_interrupt);
  if (std::signal(SIGHUP, note_interrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // nohup
#endif
}

bool wait_for(std::chrono::nanoseconds time, const std::function<bool()>& goes_on) {
  constexpr std::chrono::nanoseconds kPoll = std::chrono::milliseconds(25);
  for (const auto start = std::chrono::steady_clock::now(); !is_interrupted && goes_on();) {
    const std::chrono::nanoseconds left = time - (std::chrono::steady_clock::now() - start);
    if (left.count() <= 0) return true;
    std::this_thread::sleep_for(std::min(left, kPoll));
  }
  return false;
}

}  // namespace ticktree::cli
