#include "recorder/launch/traces.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgraph/aggregate/sealing.h"
#include "platform/files.h"
#include "recorder/launch/raw_folder.h"
#include "trace/error.h"

namespace ticktree::recorder {

namespace fs = std::filesystem;

fs::path newest_trace() {
  fs::path newest;
  fs::file_time_type newest_time = fs::file_time_type::min();
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(".", error)) {
    const std::string name = entry.path().filename().string();
    const bool is_trace =
        entry.is_directory(error) ? name.ends_with(".ticks.raw") : name.ends_with(".ticks");
    if (!is_trace || entry.last_write_time(error) < newest_time) continue;
    newest = name;
    newest_time = entry.last_write_time(error);
  }
  if (newest.empty())
    throw Error(
        "there is no *.ticks file in this folder. Name a trace, or record one with `ticktree run "
        "PROGRAM`.");
  return newest;
}

std::vector<fs::path> find_traces(const std::vector<std::string>& names, const Notify& notify) {
  std::vector<fs::path> paths =
      names.empty() ? std::vector{newest_trace()} : platform::expand_wildcards(names);
  for (fs::path& path : paths) {
    std::error_code error;
    if (fs::exists(path, error) || !fs::is_directory(RawFolder::of(path), error)) continue;
    notify(fmt::format("the run that writes {} has not sealed it, so {} is read instead.",
                       path.string(), RawFolder::of(path).string()));
    path = RawFolder::of(path);
  }
  return paths;
}

std::vector<fs::path> recorded_by(std::uint32_t pid) {
  const std::string_view magic(reinterpret_cast<const char*>(&format::kMagic),
                               sizeof format::kMagic);
  return platform::files_mapped_by(pid, magic);
}

std::vector<fs::path> traces_of_process(std::uint32_t pid) {
  std::vector<fs::path> found = recorded_by(pid);
  if (found.empty())
    throw Error(fmt::format(
        "process {} is not recording. It may have ended, be another user's, be on standby, or have "
        "made no instrumented call yet.",
        pid));
  return found;
}

fs::path seal_in_place(fs::path raw, const callgraph::Resolver& resolver,
                       const callgraph::Progress& progress) {
  if (!raw.has_filename()) raw = raw.parent_path();
  const bool is_folder = fs::is_directory(raw);
  if (is_folder && raw.extension() != RawFolder::kExtension)
    throw Error(
        fmt::format("{} is a folder, and not that of a run. Name the traces in it.", raw.string()));
  callgraph::Recording recording({raw}, resolver, progress);
  const auto running = std::ranges::find(recording.processes, true, &trace::Process::is_running);
  if (running != recording.processes.end()) {
    throw Error(fmt::format(
        "process {0} is still writing {1}. Wait for it, or use `ticktree snapshot {0}`.",
        running->header.pid, raw.string()));
  }
  const fs::path output = is_folder ? fs::path(raw).replace_extension() : fs::canonical(raw);
  // What could not be read may still be of use to somebody.
  callgraph::seal(recording, output,
                  {.keeps_old = is_folder || !recording.damage.entries().empty()});
  if (is_folder) RawFolder::remove(raw);
  return is_folder ? output : raw;
}

}  // namespace ticktree::recorder
