#include "recorder/launch/preparation.h"

#include <fmt/format.h>

#include "callgraph/aggregate/sealing.h"
#include "recorder/plan/planner.h"
#include "recorder/resolve/resolver.h"
#include "trace/error.h"
#include "trace/os.h"

namespace ticktree::recorder {
namespace {

namespace fs = std::filesystem;

RawFolder claim_folder(const fs::path& trace, const Notify& notify) {
  constexpr std::uint32_t kMostNames = 10000;
  if (std::optional<RawFolder> folder = RawFolder::claim(trace)) return *folder;
  for (std::uint32_t tried = 0; tried < kMostNames; ++tried) {
    const fs::path other = tagged(trace, std::to_string(trace::own_process_id() + tried));
    if (std::optional<RawFolder> folder =
            fs::exists(other) ? std::nullopt : RawFolder::claim(other)) {
      notify(fmt::format("another run is using {}; writing {}.", trace.string(), other.string()));
      return *folder;
    }
  }
  throw Error(
      fmt::format("{} and the names after it are in use. Choose another with -o.", trace.string()));
}

}  // namespace

fs::path tagged(const fs::path& trace, const std::string& tag) {
  std::string name = trace.string();
  if (name.ends_with(".ticks")) name.resize(name.size() - 6);
  return fmt::format("{}.{}.ticks", name, tag);
}

RawFolder claim_trace(const fs::path& trace, const symbolizer::SearchPaths& search,
                      const Notify& notify, const callgraph::Progress& progress) {
  RawFolder folder = claim_folder(trace, notify);
  if (folder.has_traces()) {
    // It becomes the trace that this recording then keeps as .old.
    notify(fmt::format("sealing what an earlier run left in {}.",
                       RawFolder::of(folder.trace).string()));
    callgraph::Recording left({folder.path}, make_resolver(search), progress);
    callgraph::seal(left, folder.trace, {.keeps_old = true});
  }
  RawFolder::empty(folder.path);
  return folder;
}

std::map<std::string, std::string> prepare_variables(const RecordingOptions& options,
                                                     const RawFolder& folder,
                                                     const fs::path& seen_as,
                                                     const std::vector<fs::path>& modules,
                                                     const symbolizer::SearchPaths& search,
                                                     const Notify& notify) {
  std::map<std::string, std::string> variables = options.variables();
  const auto add_file = [&](const char* name, const std::string& content) {
    folder.add_file(name, content);
    return (seen_as / name).string();
  };
  variables[format::kOutputVariable] = fs::absolute(folder.trace).string();
  variables[format::kRawFolderVariable] = seen_as.string();
  if (!options.rules.empty())
    variables[format::variable_of("--rules")] = add_file("rules", options.rules.text());
  if (!modules.empty())
    variables[format::kPlanVariable] =
        add_file("plan", make_plan(options, modules, search, notify));
  try {
    add_file("usage", std::string(sizeof(std::uint64_t), '\0'));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // On a full disk the program still runs, and each process keeps to the size limit alone.
  }
  return variables;
}

}  // namespace ticktree::recorder
