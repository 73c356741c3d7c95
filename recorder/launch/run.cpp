#include "recorder/launch/run.h"

#include <fmt/format.h>

#include <future>
#include <thread>

#include "callgraph/aggregate/sealing.h"
#include "callgraph/rules/config_text.h"
#include "platform/environment.h"
#include "recorder/launch/installation.h"
#include "recorder/launch/preparation.h"
#include "recorder/resolve/resolver.h"
#include "recorder/sampler/sampler.h"
#include "recorder/target/diagnosis.h"
#include "trace/error.h"
#include "trace/os.h"

namespace ticktree::recorder {
namespace {

namespace fs = std::filesystem;
using format::RecordingOption;

// The imports library comes last, and so is searched first: RTLD_NEXT from there finds all others.
constexpr std::array kPreloadOrder = {RecordingOption::kWaits, RecordingOption::kHeap,
                                      RecordingOption::kImports};

bool needs_more_than_the_core(const RecordingOptions& options) {
  return std::ranges::any_of(kPreloadOrder, [&](auto library) { return options.needs(library); });
}

fs::path trace_name(const RunRequest& request) {
  fs::path trace = request.output;
  if (trace.empty()) trace = platform::variable(format::kOutputVariable).value_or("");
  if (trace.empty()) {
    trace = fs::path(request.command[0]).filename();
    if (platform::kIsWindows && callgraph::lower_case(trace.extension().string()) == ".exe")
      trace = trace.stem();
    trace += ".ticks";
  }
  const std::optional<std::string> rank = job_rank();
  return rank ? tagged(trace, fmt::format("{}.rank{}", platform::host_name(), *rank)) : trace;
}

}  // namespace

std::optional<std::string> job_rank() {
  for (const char* name : format::kRankVariables) {
    if (auto rank = platform::variable(name)) return rank;
  }
  return std::nullopt;
}

void run_unrecorded(const RunRequest& request, const Notify& notify) {
  const RecordingOptions& options = request.options;
  const bool is_standby = options.value("--mode") == "standby";
  platform::Launch launch = {request.command, {{format::kRawFolderVariable, ""}}};
  for (const format::OptionName kept :
       {format::OptionName("--mode"), format::OptionName("--adaptive-exact")})
    launch.variables[kept->variable] = options.value(kept);
  for (const RecordingOption& option : format::kRecordingOptions) {
    if (is_standby && !launch.variables.contains(option.variable) &&
        !options.variables()[option.variable].empty())
      notify(fmt::format("{} does nothing on standby. Give it to `ticktree attach`.", option.name));
  }
  if (takes_our_runtime(platform::find_program(request.command[0])))
    launch.preloads = {runtime_library()};
  platform::replace_process(launch);
}

Run::Run(RunRequest request, Notify notify, callgraph::Progress sealing_progress)
    : request_(std::move(request)),
      notify_(std::move(notify)),
      progress_(std::move(sealing_progress)) {
  if (needs_more_than_the_core(request_.options) &&
      symbolizer::Linkage(platform::find_program(request_.command[0]).string()).is_static())
    throw Error(
        "--memory, --leaks, --waits, --imports and --exports cannot see into a static program. "
        "Link it dynamically.",
        Error::kWrongUsage);
  folder_ = claim_trace(trace_name(request_), request_.search, notify_, progress_);
}

platform::Launch Run::prepare() const {
  const RecordingOptions& options = request_.options;
  const fs::path program = platform::find_program(request_.command[0]);
  const std::vector<fs::path> modules =
      !program.empty() && options.needs_plan() ? modules_of(program) : std::vector<fs::path>();
  platform::Launch launch = {
      request_.command,
      prepare_variables(options, folder_, folder_.path, modules, request_.search, notify_),
      {runtime_library()}};
  launch.variables[format::kLauncherVariable] =
      options.is_set("--no-children") ? std::to_string(trace::own_process_id()) : "";
  for (const RecordingOption::Library library : kPreloadOrder) {
    if (options.needs(library) && !platform::kIsWindows)
      launch.preloads.push_back(runtime_library(library));
  }
  if (!takes_our_runtime(program)) launch.preloads.clear();
  // These options work on a program that was not rebuilt.
  if (needs_more_than_the_core(options))
    launch.on_failed_injection = [this] {
      notify_(request_.command[0] +
              " is recorded only if it is linked with the runtime, which could not be loaded into "
              "it.");
    };
  return launch;
}

void Run::set_earlier_trace_aside() {
  std::error_code error;
  fs::rename(folder_.trace, fs::path(folder_.trace) += ".old", error);
  has_set_aside_ = !error;
}

const platform::Outcome& Run::launch() {
  try {
    platform::Launch launch = prepare();
    // A mistyped name costs no trace.
    if (!platform::find_program(request_.command[0]).empty()) set_earlier_trace_aside();
    if (request_.options.may_use_perf()) platform::warm_up_perf_events();
    const std::shared_ptr<void> sampling =
        request_.options.value("--sampler") == "off" ? nullptr : start_sampler(launch);
    return outcome_ = platform::run_and_wait(launch);
  } catch (const std::exception&) {
    RawFolder::remove(folder_.path);
    std::error_code ignored;
    if (has_set_aside_) fs::rename(fs::path(folder_.trace) += ".old", folder_.trace, ignored);
    throw;
  }
}

void Run::explain_empty_folder() const {
  if (!fs::exists(folder_.path))
    return notify_(fmt::format("{} was deleted while the program ran, and the trace with it.",
                               RawFolder::of(folder_.trace).string()));
  if (!trace::raw_files_in(folder_.path).empty())
    return notify_(
        "no trace could be written. Free some space, raise `ulimit -f`, or choose another place "
        "with -o.");
  explain_no_calls();
}

void Run::explain_no_calls() const {
  const std::string& program = request_.command[0];
  if (request_.options.needs(RecordingOption::kImports))
    return notify_(fmt::format("{} made no call that --imports or --exports chose. {}", program,
                               platform::kIsWindows
                                   ? "`dumpbin /imports` or `objdump -p` lists what it imports."
                                   : "`nm -DCu` lists what it imports, and `ldd` its libraries."));
  const std::string cause = find_obstacle(program).value_or(
      "It is linked with the hooks. Were its sources compiled with `ticktree cc` too?\nIf so, it "
      "ended before any such call, or could not create a file. Try `ticktree doctor`.");
  notify_(fmt::format("{} made no instrumented calls.\n{}", program, cause));
}

void Run::seal(const std::function<void(callgraph::Recording&)>& show) {
  // Children that are on their way out get a moment.
  for (int attempt = 0; attempt < 20 && folder_.is_being_written(); ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  if (!folder_.has_traces()) {
    explain_empty_folder();
    RawFolder::remove(folder_.path);
    if (has_set_aside_)
      notify_(fmt::format("the trace of an earlier run is now {}.old.", folder_.trace.string()));
    return;
  }
  is_outlived_ = folder_.is_being_written();

  const callgraph::Resolver resolver = make_resolver(request_.search);
  callgraph::Recording raw({folder_.path}, resolver, progress_);
  callgraph::seal(raw, folder_.trace,
                  {.keeps_old = true,
                   .ending = {{outcome_.pid, outcome_.status, outcome_.unix_ns}},
                   .drops_helpers = true});
  // Freeing gigabytes of cached pages takes a while, which the summary need not wait for.
  const std::future<void> removal = std::async(std::launch::async, [this] {
    if (!is_outlived_) RawFolder::remove(folder_.path);
  });
  callgraph::Recording sealed({folder_.trace}, resolver);
  trace::Diagnostics ignored;
  if (trace::read_journal(sealed.processes.at(0), ignored).has_only_samples()) explain_no_calls();
  show(sealed);
}

}  // namespace ticktree::recorder
