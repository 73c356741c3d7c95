#include "recorder/launch/run.h"

#include <fmt/format.h>

#include <future>
#include <thread>

#include "callgraph/aggregate/sealing.h"
#include "callgraph/rules/config_text.h"
#include "platform/environment.h"
#include "recorder/launch/installation.h"
#include "recorder/plan/planner.h"
#include "recorder/resolve/resolver.h"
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

// "app.ticks" with "7" gives "app.7.ticks".
fs::path tagged(const fs::path& trace, const std::string& tag) {
  std::string name = trace.string();
  if (name.ends_with(".ticks")) name.resize(name.size() - 6);
  return fmt::format("{}.{}.ticks", name, tag);
}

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
  folder_ = claim_folder();
  if (folder_.has_traces()) recover_earlier_run();
  for (const fs::path& stale : trace::raw_files_in(folder_.path)) fs::remove(stale);
}

RawFolder Run::claim_folder() const {
  constexpr std::uint32_t kMostNames = 10000;
  const fs::path trace = trace_name(request_);
  if (std::optional<RawFolder> folder = RawFolder::claim(trace)) return *folder;
  for (std::uint32_t tried = 0; tried < kMostNames; ++tried) {
    const fs::path other = tagged(trace, std::to_string(trace::own_process_id() + tried));
    if (std::optional<RawFolder> folder =
            fs::exists(other) ? std::nullopt : RawFolder::claim(other)) {
      notify_(fmt::format("another run is using {}; writing {}.", trace.string(), other.string()));
      return *folder;
    }
  }
  throw Error(
      fmt::format("{} and the names after it are in use. Choose another with -o.", trace.string()));
}

// What an interrupted run or a daemon left becomes the trace that this run then keeps as .old.
void Run::recover_earlier_run() const {
  notify_(fmt::format("sealing what an earlier run left in {}.",
                      RawFolder::of(folder_.trace).string()));
  callgraph::Recording left({folder_.path}, make_resolver(request_.search), progress_);
  callgraph::seal(left, folder_.trace, {.keeps_old = true});
}

platform::Launch Run::prepare() const {
  const RecordingOptions& options = request_.options;
  platform::Launch launch = {request_.command, options.variables(), {runtime_library()}};
  launch.variables[format::kOutputVariable] = fs::absolute(folder_.trace).string();
  launch.variables[format::kRawFolderVariable] = folder_.path.string();
  if (!options.rules.empty())
    launch.variables[format::variable_of("--rules")] =
        folder_.add_file("rules", options.rules.text()).string();
  const fs::path program = platform::find_program(request_.command[0]);
  if (!program.empty() && options.needs_plan())
    launch.variables[format::kPlanVariable] =
        folder_.add_file("plan", make_plan(options, program, request_.search, notify_)).string();
  try {
    folder_.add_file("usage", std::string(sizeof(std::uint64_t), '\0'));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // On a full disk the program still runs, and each process keeps to the size limit alone.
  }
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
    const platform::Launch launch = prepare();
    // A mistyped name costs no trace.
    if (!platform::find_program(request_.command[0]).empty()) set_earlier_trace_aside();
    const RecordingOptions& options = request_.options;
    const std::string sampler = options.value("--sampler");
    if (options.needs(RecordingOption::kWaits) || options.is_set("--sample-event") ||
        (sampler != "timer" && sampler != "off"))
      platform::warm_up_perf_events();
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
