#include "callgraph/aggregate/build_profile.h"

#include <fmt/format.h>

#include <condition_variable>
#include <exception>
#include <mutex>
#include <set>

#include "callgraph/aggregate/import_patterns.h"
#include "callgraph/aggregate/line_times.h"
#include "callgraph/aggregate/profile_builder.h"
#include "callgraph/heap/attribution.h"
#include "callgraph/replay/parallel.h"
#include "callgraph/replay/recording.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

using trace::Diagnostic;

// What all the profiles of one query have in common.
struct CommonFacts {
  std::vector<ProcessInfo> processes;
  trace::Diagnostics diagnostics;
  std::vector<Rules::Rule> rules;
};

void subtract_earlier(const LoadedProcess& earlier, std::uint32_t stream_id, StreamTree& tree) {
  const std::vector<trace::Stream>& streams = earlier.process.streams;
  const auto same = std::ranges::find(streams, stream_id, &trace::Stream::id);
  if (same == streams.end() || !tree.cursor.has_started) return;
  StreamTree old(earlier, static_cast<std::uint32_t>(same - streams.begin()), [] {});
  tree.subtract(old);
}

// The process as the query's earlier snapshot has it, if that is to be taken away.
std::optional<LoadedProcess> load_earlier(const LoadedProcess& loaded, const Query& whole) {
  if (!loaded.subtracts()) return std::nullopt;
  Recording& earlier = *loaded.query.earlier;
  for (std::uint32_t index = 0; index < earlier.processes.size(); ++index) {
    if (is_same_process(earlier.processes[index], loaded.process))
      return LoadedProcess::with_names(earlier, whole, index);
  }
  return std::nullopt;
}

// Trees are built in parallel and taken in order, so that the result is always the same.
void build_stream_trees(const LoadedProcess& loaded, WorkCounter& work,
                        const std::function<void(const StreamTree&)>& take) {
  std::mutex mutex;
  std::condition_variable turn;
  std::size_t next = 0;
  Query whole = loaded.query;
  whole.from_ns.reset();
  whole.threads.clear();
  const std::optional<LoadedProcess> earlier = load_earlier(loaded, whole);
  in_parallel(loaded.process.streams.size(), [&](std::size_t stream) {
    std::optional<StreamTree> tree;
    std::exception_ptr failure;
    try {
      tree.emplace(loaded, static_cast<std::uint32_t>(stream), [&work] { work.count_chunk(); });
      tree->close();
      if (earlier) subtract_earlier(*earlier, loaded.process.streams[stream].id, *tree);
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex);
    turn.wait(lock, [&] { return next == stream; });
    ++next;
    turn.notify_all();
    if (failure) std::rethrow_exception(failure);
    take(*tree);
  });
}

void note_unmatched_rules(const FunctionTable& functions, CommonFacts& common) {
  for (const Rules::Rule& rule : common.rules) {
    bool matches = false;
    for (FunctionId id = 0; id < functions.size() && !matches; ++id)
      matches = rule.pattern.matches(functions[id]);
    if (matches) continue;
    const std::string advice =
        rule.pattern.names_a_place() ? "" : suggest(rule.pattern.text(), functions);
    common.diagnostics.add(Diagnostic::kUnmatchedRules, 1,
                           fmt::format("`{} {}`{}{}", keyword_of(rule.action), rule.pattern.text(),
                                       advice.empty() ? "" : ": ", advice));
  }
}

void note_unmeasured(const std::map<std::pair<bool, bool>, std::uint64_t>& by_measures,
                     trace::Diagnostics& diagnostics) {
  std::pair<bool, bool> most;
  for (const auto& [measures, count] : by_measures)
    most = {most.first || measures.first, most.second || measures.second};
  for (const auto& [measures, count] : by_measures)
    diagnostics.add(Diagnostic::kPartlyMeasured, measures == most ? 0 : count);
}

CommonFacts visit_stream_trees(
    Recording& recording, const Query& query,
    const std::function<void(const LoadedProcess&, const StreamTree&)>& take,
    const std::function<void(const LoadedProcess&)>& end_process) {
  if ((query.earlier ? query.to_ns.has_value() : query.has_window()) &&
      !std::ranges::all_of(recording.processes, has_timeline))
    throw Error("a summary has no timeline for --from and --to to cut. Record with --mode trace.");
  CommonFacts common = {.diagnostics = recording.damage, .rules = query.rules.rules()};
  std::set<std::string> recorded_rules;
  ImportPatterns import_patterns;
  std::map<std::pair<bool, bool>, std::uint64_t> by_measures;  // Allocations, and waits.
  WorkCounter work(recording);
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    const LoadedProcess loaded = LoadedProcess::with_names(recording, query, index);
    common.processes.push_back(loaded.info);

    if (!loaded.is_selected()) continue;
    if (query.is_running_time && !loaded.is_sampled() && !loaded.has_waits())
      throw Error(
          "--cpu needs samples or waits, and the trace has neither. Record with the sampler on, or "
          "with --waits.");
    common.diagnostics.add(loaded.diagnostics);
    import_patterns.add(loaded);
    ++by_measures[{loaded.has_allocations(), loaded.has_waits()}];
    if (recorded_rules.insert(loaded.recorded_rules.text()).second)
      common.rules.insert(common.rules.end(), loaded.recorded_rules.rules().begin(),
                          loaded.recorded_rules.rules().end());
    build_stream_trees(loaded, work, [&](const StreamTree& stream) {
      if (stream.cursor.has_started) take(loaded, stream);
    });
    end_process(loaded);
  }
  note_unmeasured(by_measures, common.diagnostics);
  note_unmatched_rules(*recording.functions, common);
  if (query.processes.empty()) import_patterns.note_unmatched(common.diagnostics);
  return common;
}

Profile empty_profile(const Recording& recording, const Query& query) {
  Profile profile;
  profile.functions = recording.functions;
  profile.is_raw = query.is_raw;
  profile.is_running_time = query.is_running_time;
  return profile;
}

}  // namespace

Profiles build_trees(Recording& recording, const Query& query, bool by_thread) {
  Profiles profiles = {.merged = empty_profile(recording, query)};
  Profile& merged = profiles.merged;
  ProfileBuilder builder(merged);
  std::size_t earlier_threads = 0;  // Of other processes.
  CommonFacts common = visit_stream_trees(
      recording, query,
      [&](const LoadedProcess& process, const StreamTree& stream) {
        builder.add(process, stream);
        if (!by_thread) return;
        Profile own = empty_profile(recording, query);
        ProfileBuilder own_builder(own);
        own_builder.add(process, stream);
        own_builder.end_process(process);
        own_builder.finish();
        if (!own.threads.empty()) profiles.threads.push_back(std::move(own));
      },
      [&](const LoadedProcess& process) {
        builder.end_process(process);
        attribute_heap(process, merged, std::span(profiles.threads).subspan(earlier_threads));
        earlier_threads = profiles.threads.size();
        if (!has_basic_blocks(process)) return;
        profiles.has_basic_blocks = true;
        if (!has_timeline(process.process) ||
            process.diagnostics.count(Diagnostic::kTimelineStopped))
          merged.diagnostics.add(Diagnostic::kLinesUnknown);
      });
  merged.processes = std::move(common.processes);
  merged.diagnostics.add(common.diagnostics);
  builder.finish();
  for (Profile& own : profiles.threads) own.diagnostics.add(common.diagnostics);
  return profiles;
}

Profile build_profile(Recording& recording, const Query& query) {
  Profiles profiles = build_trees(recording, query, false);
  add_timeline_analyses(recording, query, profiles, nullptr);
  return std::move(profiles.merged);
}

}  // namespace ticktree::callgraph
