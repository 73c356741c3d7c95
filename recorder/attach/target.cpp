#include "recorder/attach/target.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "platform/environment.h"
#include "recorder/launch/traces.h"
#include "recorder/target/diagnosis.h"
#include "trace/error.h"
#include "trace/format/attachment.h"
#include "trace/live.h"
#include "trace/os.h"

namespace ticktree::recorder {
namespace {

namespace fs = std::filesystem;
using platform::RunningProcess;

// The number of seccomp filters that it started with. Nothing if it has no mark.
std::optional<std::uint32_t> read_mark(const RunningProcess& process) {
  const std::string prefix = fmt::format("/memfd:{}", format::kStandbyMark);
  const auto found = process.mappings.lower_bound(prefix);
  if (found == process.mappings.end() || !found->starts_with(prefix)) return std::nullopt;
  return static_cast<std::uint32_t>(std::strtoul(found->c_str() + prefix.size(), nullptr, 10));
}

bool has_runtime(const RunningProcess& process) {
  return std::ranges::any_of(process.code_files,
                             [](const fs::path& file) {
                               return file.filename().string().starts_with("libticktree.so");
                             }) ||
         calls_hooks(symbolizer::Linkage(fmt::format("/proc/{}/exe", process.pid)));
}

std::string why_not_on_standby(const RunningProcess& process) {
  std::vector<std::uint32_t> others;
  for (const std::uint32_t pid : platform::family_of(process.pid)) {
    if (const auto member = platform::inspect_process(pid); member && is_on_standby(*member))
      others.push_back(pid);
  }
  if (!others.empty())
    return fmt::format("is not on standby, but of its children {} {}.", fmt::join(others, ", "),
                       others.size() > 1 ? "are" : "is");
  if (!has_runtime(process))
    return "is not linked with Ticktree, and was left as it is. Build it with `ticktree cc "
           "--standby`.";
  if (!recorded_by(process.pid).empty())
    return fmt::format(
        "is recording already. See `ticktree snapshot {0}` and `ticktree top --live {0}`.",
        process.pid);
  return "is not on standby. Start it with TICKTREE_MODE=standby, or build it with `ticktree cc "
         "--standby`.";
}

std::string find_obstacle_to_attach(const RunningProcess& process) {
  if (!process.is_readable)
    return "is another user's, is set-uid, or has changed its user. Only a program's own user and "
           "root can attach.";
  if (process.is_privileged)
    return "is set-uid or has file capabilities, and such a program is never on standby.";
  const std::optional<std::uint32_t> filters = read_mark(process);
  if (!filters || !process.hears_requests) return why_not_on_standby(process);
  if (process.seccomp_filters > *filters)
    return "has added a seccomp filter since it started, which could answer the recording's system "
           "calls by killing it. Use `ticktree run`.";
  return process.is_stopped ? "is stopped. Let it go on first." : "";
}

}  // namespace

bool is_on_standby(const RunningProcess& process) { return read_mark(process).has_value(); }

RunningProcess require_standby(std::uint32_t pid) {
  if (platform::kIsWindows)
    throw Error("`attach` needs x86-64 Linux. Use `ticktree run --paused` and `ticktree resume`.",
                Error::kWrongUsage);
  // A script may attach to a program that it has only just started.
  constexpr int kStartMs = 500;
  std::optional<RunningProcess> process;
  wait_until(
      [&] {
        process = platform::inspect_process(pid);
        return !process || is_on_standby(*process);
      },
      kStartMs);
  if (!process) throw Error(fmt::format("there is no process {}.", pid));
  const std::string obstacle = find_obstacle_to_attach(*process);
  if (obstacle.empty()) return *process;
  const std::string name = process->program.filename().string();
  throw Error(fmt::format("process {}{} {}", pid, name.empty() ? "" : " (" + name + ")", obstacle));
}

void set_paused(std::uint32_t pid, bool paused) {
  std::vector<fs::path> silent = traces_of_process(pid);
  for (const fs::path& path : silent) trace::set_paused(path, paused);
  std::erase_if(silent, [](const fs::path& path) { return !trace::is_silent(path); });
  if (paused || silent.empty()) return;
  for (const std::uint32_t member : platform::family_of(pid)) {
    const std::optional<RunningProcess> process = platform::inspect_process(member);
    if (process && std::ranges::any_of(silent, [&](const fs::path& path) {
          return process->mappings.contains(path.string());
        }))
      platform::send_request(*process, 0);
  }
  const auto is_asleep = [](const fs::path& path) {
    return trace::is_in_use(path) && trace::is_silent(path);
  };
  if (!wait_until([&] { return std::ranges::none_of(silent, is_asleep); }, kAnswerMs))
    throw Error(
        fmt::format("process {} has not resumed. If it is stopped, it will once it goes on.", pid));
}

bool wait_until(const std::function<bool()>& condition, int milliseconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
  while (!condition()) {
    if (std::chrono::steady_clock::now() >= end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace ticktree::recorder
