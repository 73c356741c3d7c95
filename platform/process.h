// Starting other programs. No shell is involved, and the first word is looked up on PATH.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ticktree::platform {

using Command = std::vector<std::string>;

// What the command prints, given no input and with its errors dropped. Nothing if it cannot start.
std::optional<std::string> output_of(const Command& command);

// Becomes the command, or ends with its status.
[[noreturn]] void replace_process(const Command& command);

struct Launch {
  Command command;
  std::map<std::string, std::string> variables;  // Changes to ours; an empty value removes one.
  // Libraries for the loader to add, of which the last is searched first. Windows has no such list,
  // and only makes them findable for a program that asks for them.
  std::vector<std::filesystem::path> preloads;
  // Windows: with this set, the preloads are injected, and it is called if that fails.
  std::function<void()> on_failed_injection;
};

[[noreturn]] void replace_process(const Launch& launch);

struct Outcome {
  std::uint32_t pid = 0;
  int status = 0;                // 128 + signal, if one ended it.
  std::string signal;            // That signal's name.
  bool was_interrupted = false;  // By Ctrl-C, or its signal.
  std::uint64_t unix_ns = 0;
};

// Until the program ends, each signal that is sent to us reaches it once, and does not end us.
// Throws if it cannot be started.
Outcome run_and_wait(const Launch& launch);

// Shows an address in the user's browser, and returns at once. Does nothing if there is none.
void open_in_browser(const std::string& address);

// Ends this process as Ctrl-C would, which is how a shell knows to leave its loop or script.
// Returns where there is no such convention.
void end_as_interrupted();

// While no task has a perf event, opening one stalls for some 25 ms. This opens one that lasts
// until we exit, which keeps the stall out of the programs that we start.
void warm_up_perf_events();

}  // namespace ticktree::platform
