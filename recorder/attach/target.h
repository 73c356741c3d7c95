// Tells whether a running process can be attached to, and reaches those whose hooks are silent.
#pragma once

#include <cstdint>
#include <functional>

#include "platform/running.h"

namespace ticktree::recorder {

bool is_on_standby(
    const platform::RunningProcess& process);  // Or attached to, and so will be again.

// Throws, with the reason and the way out, if it cannot be. Sends no signal.
platform::RunningProcess require_standby(std::uint32_t pid);

// Pauses or resumes a process and its descendants, and returns once their hooks obey.
void set_paused(std::uint32_t pid, bool paused);

// Polls. False if the condition still does not hold after so many milliseconds.
bool wait_until(const std::function<bool()>& condition, int milliseconds);

// How long a process gets to act on a signal.
constexpr int kAnswerMs = 10000;

}  // namespace ticktree::recorder
