#include "recorder/doctor/checks.h"

#include <fmt/format.h>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/sealing.h"
#include "platform/environment.h"
#include "platform/process.h"
#include "recorder/doctor/probe.h"
#include "recorder/launch/installation.h"
#include "recorder/launch/raw_folder.h"
#include "recorder/options/recording_options.h"
#include "recorder/resolve/resolver.h"
#include "recorder/target/diagnosis.h"
#include "trace/error.h"
#include "trace/os.h"

namespace ticktree::recorder {

namespace fs = std::filesystem;

std::string check_installed_files() {
  const fs::path header = installation().include_dir / "ticktree.h";
  if (!fs::exists(header))
    throw Error(fmt::format("{} is missing. Install Ticktree again.", header.string()));
  runtime_library();
  return "header and runtime in " + platform::own_path().parent_path().parent_path().string();
}

std::string check_recording(const std::vector<std::string>& probe_command) {
  const fs::path trace =
      fs::temp_directory_path() / fmt::format("ticktree-doctor.{}.ticks", trace::own_process_id());
  const std::optional<RawFolder> folder = RawFolder::claim(trace);
  if (!folder) throw Error(fmt::format("{} is in use. Try again.", trace.string()));
  const std::shared_ptr<void> remover(nullptr, [&](void* /*unused*/) {
    RawFolder::remove(folder->path);
    std::error_code ignored;
    fs::remove(trace, ignored);
  });
  // The default options, whatever the user's variables say.
  platform::Launch launch = {probe_command, RecordingOptions().variables(), {runtime_library()}};
  launch.variables[format::kRawFolderVariable] = folder->path.string();
  const platform::Outcome outcome = platform::run_and_wait(launch);
  if (outcome.status || !folder->has_traces())
    throw Error(
        fmt::format("the built-in target recorded nothing (status {}). Check that {} loads.",
                    outcome.status, runtime_library().string()));

  callgraph::Recording raw({folder->path}, make_resolver({}));
  callgraph::seal(raw, trace, {});
  callgraph::Recording sealed({trace}, make_resolver({}));
  const callgraph::Profile profile = callgraph::build_profile(sealed, {.replays = true});
  if (profile.calls != kProbeCalls || profile.edges.size() != 1)
    throw Error(
        fmt::format("the built-in target made {} calls, and its trace has {}. Please report this.",
                    kProbeCalls, profile.calls));
  const bool uses_counter = sealed.processes[0].header.clock == format::Clock::kCounter;
  return fmt::format("recorded, sealed and replayed {} calls; each costs {:.0f} ns on {}",
                     profile.calls, profile.processes[0].hook_ns,
                     uses_counter ? "the processor's counter" : "the OS clock");
}

std::string check_program(const std::string& program) {
  if (const auto obstacle = find_obstacle(program)) throw Error(*obstacle);
  std::string result = program + " would be recorded";
  for (const fs::path& path : modules_of(platform::find_program(program))) {
    const auto identity = calls_hooks(symbolizer::Linkage(path.string()))
                              ? symbolizer::identify(path.string())
                              : std::nullopt;
    if (!identity) continue;
    const symbolizer::Module module(*identity, {});
    const bool is_whole = module.problem() == symbolizer::Problem::kNone;
    result +=
        "\n" + (is_whole ? path.string() + " has names, files and lines" : module.explanation());
  }
  return result;
}

}  // namespace ticktree::recorder
