// Builds profiles: folds each selected stream, and grafts it on.
#include <fmt/core.h>

#include <condition_variable>
#include <mutex>
#include <set>

#include "callgraph/choices.h"
#include "callgraph/graft.h"
#include "callgraph/heap/graft_heap.h"
#include "callgraph/line_times.h"
#include "callgraph/parallel.h"
#include "callgraph/recording.h"
#include "callgraph/waits/wait_profile.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

using trace::Diagnostic;

// What all the profiles of one query have in common.
struct Survey {
  std::vector<ProcessInfo> processes;
  trace::Diagnostics diagnostics;
  std::vector<Rules::Rule> rules;
};

// Streams are folded side by side and taken in order, so that the result is always the same.
void fold_streams(const LoadedProcess& loaded, WorkCounter& work,
                  const std::function<void(const FoldedStream&)>& take) {
  std::mutex mutex;
  std::condition_variable turn;
  std::size_t next = 0;
  in_parallel(loaded.process.streams.size(), [&](std::size_t stream) {
    std::optional<FoldedStream> folded;
    std::exception_ptr failure;
    try {
      folded.emplace(loaded, static_cast<std::uint32_t>(stream), [&work] { work.count_chunk(); });
      folded->close();
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex);
    turn.wait(lock, [&] { return next == stream; });
    ++next;
    turn.notify_all();
    if (failure) std::rethrow_exception(failure);
    take(*folded);
  });
}

void note_unmatched_rules(const FunctionTable& functions, Survey& survey) {
  for (const Rules::Rule& rule : survey.rules) {
    bool matches = false;
    for (FunctionId id = 0; id < functions.size() && !matches; ++id)
      matches = rule.pattern.matches(functions[id]);
    if (matches) continue;
    const std::string advice =
        rule.pattern.names_a_place() ? "" : suggest(rule.pattern.text(), functions);
    survey.diagnostics.add(Diagnostic::kUnmatchedRules, 1,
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

Survey survey_streams(Recording& recording, const Query& query,
                      const std::function<void(const LoadedProcess&, const FoldedStream&)>& take,
                      const std::function<void(const LoadedProcess&)>& end_process) {
  if (query.has_window() && !std::ranges::all_of(recording.processes, has_timeline))
    throw Error("a summary has no timeline for --from and --to to cut. Record with --mode trace.");
  Survey survey = {.diagnostics = recording.damage, .rules = query.rules.rules()};
  std::set<std::string> recorded_rules;
  Choices choices;
  std::map<std::pair<bool, bool>, std::uint64_t> by_measures;  // Allocations, and waits.
  WorkCounter work(recording);
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    const LoadedProcess loaded = LoadedProcess::with_names(recording, query, index);
    survey.processes.push_back(loaded.info);

    if (!loaded.is_selected()) continue;
    survey.diagnostics.add(loaded.diagnostics);
    choices.add(loaded);
    ++by_measures[{loaded.has_allocations(), loaded.has_waits()}];
    if (recorded_rules.insert(loaded.recorded_rules.text()).second)
      survey.rules.insert(survey.rules.end(), loaded.recorded_rules.rules().begin(),
                          loaded.recorded_rules.rules().end());
    fold_streams(loaded, work, [&](const FoldedStream& stream) {
      if (stream.cursor.has_started) take(loaded, stream);
    });
    end_process(loaded);
  }
  note_unmeasured(by_measures, survey.diagnostics);
  note_unmatched_rules(*recording.functions, survey);
  if (query.processes.empty()) choices.note_unmatched(survey.diagnostics);
  return survey;
}

Profile empty_profile(const Recording& recording, const Query& query) {
  Profile profile;
  profile.functions = recording.functions;
  profile.is_raw = query.is_raw;
  return profile;
}

}  // namespace

Profile build_profile(Recording& recording, const Query& query) {
  Profile profile = empty_profile(recording, query);
  Grafter grafter(profile);
  Survey survey = survey_streams(
      recording, query,
      [&](const LoadedProcess& process, const FoldedStream& stream) {
        grafter.add(process, stream);
      },
      [&](const LoadedProcess& process) {
        grafter.end_process(process);
        graft_heap(process, profile);
        graft_lines(process, profile);
      });
  profile.processes = std::move(survey.processes);
  profile.diagnostics.add(survey.diagnostics);
  grafter.finish();
  if (profile.has_waits && query.explains_waits && recording.has_timeline())
    profile.waits = std::make_shared<WaitProfile>(build_wait_profile(recording, query));
  return profile;
}

std::vector<Profile> build_thread_profiles(Recording& recording, const Query& query) {
  std::vector<Profile> profiles;
  std::size_t earlier = 0;  // Of other processes.
  const Survey survey = survey_streams(
      recording, query,
      [&](const LoadedProcess& process, const FoldedStream& stream) {
        Profile profile = empty_profile(recording, query);
        Grafter grafter(profile);
        grafter.add(process, stream);
        grafter.finish();
        if (!profile.threads.empty()) profiles.push_back(std::move(profile));
      },
      [&](const LoadedProcess& process) {
        count_pools_once(process, std::span(profiles).subspan(earlier));
        earlier = profiles.size();
      });
  for (Profile& profile : profiles) {
    profile.processes = survey.processes;
    profile.diagnostics.add(survey.diagnostics);
  }
  return profiles;
}

}  // namespace ticktree::callgraph
