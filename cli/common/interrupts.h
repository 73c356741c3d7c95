// For the commands that go on until Ctrl-C, and then have work to finish.
#pragma once

#include <chrono>
#include <functional>

namespace ticktree::cli {

// From now on the first Ctrl-C, hang-up or request to end is only noted. A second one ends us.
void catch_interrupts();

// Waits that long. False, and sooner, on an interrupt or once `goes_on` is false.
bool wait_for(std::chrono::nanoseconds time, const std::function<bool()>& goes_on);

}  // namespace ticktree::cli
