#include "cli/live.h"

#include <algorithm>
#include <charconv>
#include <iostream>
#include <sstream>

#include "cli/common/console.h"
#include "cli/common/interrupts.h"
#include "platform/environment.h"
#include "recorder/attach/attachment.h"
#include "recorder/attach/live_profile.h"
#include "recorder/attach/target.h"
#include "recorder/launch/traces.h"
#include "recorder/resolve/resolver.h"
#include "trace/error.h"
#include "trace/os.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;

// 0 if the arguments are traces.
std::uint32_t pid_among(const std::vector<std::string>& arguments) {
  if (arguments.size() != 1) return 0;
  std::uint32_t pid = 0;
  const char* const end = arguments[0].data() + arguments[0].size();
  return std::from_chars(arguments[0].data(), end, pid).ptr == end ? pid : 0;
}

// Null if the process is recording already.
std::unique_ptr<recorder::Attachment> attach_if_on_standby(std::uint32_t pid,
                                                           const ReaderOptions& reader) {
  if (!recorder::recorded_by(pid).empty() || !platform::inspect_process(pid)) return nullptr;
  recorder::AttachRequest request = {.pid = pid, .is_temporary = true, .search = reader.search()};
  request.options.set(*format::OptionName("--mode"), "summary");
  request.options.set(*format::OptionName("--adaptive"), "");
  auto attachment = std::make_unique<recorder::Attachment>(request, tell, nullptr);
  attachment->begin();
  return attachment;
}

// The files among these, and in these folders, that a process is writing.
std::vector<fs::path> being_written(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    std::error_code error;
    std::ranges::copy_if(
        fs::is_directory(path, error) ? trace::raw_files_in(path) : std::vector{path},
        std::back_inserter(files), trace::is_in_use);
  }
  return files;
}

}  // namespace

void show_live(const ReaderOptions& reader, report::ViewOptions view) {
  using namespace std::chrono_literals;
  if (reader.has_window())
    throw Error("--live shows the last few seconds, and takes no --from, --to or --since.",
                Error::kWrongUsage);
  catch_interrupts();
  const std::uint32_t pid = pid_among(reader.traces);
  const auto attachment = pid ? attach_if_on_standby(pid, reader) : nullptr;
  const std::vector<fs::path> paths =
      attachment ? std::vector{attachment->folder().path}
      : pid      ? recorder::traces_of_process(pid)
                 : recorder::find_traces(reader.traces, [](const std::string& /*note*/) {});
  const auto traces = [&] {
    return being_written(pid && !attachment ? recorder::recorded_by(pid) : paths);
  };
  if (traces().empty())
    throw Error(
        paths[0].string() +
        " is not being recorded. Give --live the id of a running program, or leave it out.");

  const bool is_terminal = platform::terminal_width(false).has_value();
  recorder::LiveProfile live(
      recorder::make_resolver(attachment ? attachment->search() : reader.search()),
      reader.plain_query());
  for (auto pause = 300ms; std::cout && wait_for(pause, [] { return true; }); pause = 1000ms) {
    std::ostringstream screen;
    try {
      const std::vector<fs::path> files = traces();
      if (files.empty()) return tell("the recording has ended.");
      const recorder::LiveProfile::Stretch stretch = live.read(files);
      report::write_live_top(stretch.profile, stretch.length_ns, view, screen);
    } catch (const Error&) {
      if (!traces().empty()) throw;
    }
    std::cout << (is_terminal ? "\x1b[H\x1b[J" : "") << screen.str() << (is_terminal ? "" : "\n")
              << std::flush;
  }
}

}  // namespace ticktree::cli
