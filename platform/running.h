// Processes that are running already, and that we did not start.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ticktree::platform {

struct RunningProcess {
  std::uint32_t pid = 0;
  std::uint32_t user = 0;  // The effective ones.
  std::uint32_t group = 0;
  std::uint32_t seccomp_filters = 0;
  bool is_privileged = false;  // It was started from a set-uid program, or the like.
  bool is_stopped = false;     // Or held by a debugger.
  bool hears_requests = false;
  bool is_readable = false;  // If not, the rest is empty.
  std::filesystem::path program;
  std::filesystem::path root;        // Through which its files are reached, if ours are others.
  std::set<std::string> mappings;    // The names of all that it has mapped.
  std::set<std::string> code_files;  // Of those, the files that it runs.
};

// Nothing if there is no such process, and on systems that have no way to reach one.
std::optional<RunningProcess> inspect_process(std::uint32_t pid);

// The process, and then its descendants.
std::vector<std::uint32_t> family_of(std::uint32_t pid);

// Sends the signal of trace/format/attachment.h, which would end a process that does not hear it.
// False if it may not be sent.
bool send_request(const RunningProcess& process, std::uint64_t token);

bool is_own_user(const RunningProcess& process);
// Makes a folder and the files in it the process's user's. False if we may not.
bool give_to_user(const std::filesystem::path& folder, const RunningProcess& process);

// Holds the lock that trace::is_in_use looks for, until it is dropped or we end. Null on failure.
std::shared_ptr<void> mark_in_use(const std::filesystem::path& file);

}  // namespace ticktree::platform
