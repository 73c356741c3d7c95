#include "callgraph/answers/slowest.h"

#include <algorithm>
#include <map>

namespace ticktree::callgraph {
namespace {

class Surveyor : public CallFilter {
 public:
  Surveyor(const CallChoice& choice, const SurveyOptions& options, const Query& query)
      : CallFilter(choice),
        options_(options),
        query_(query),
        count_(options.count ? options.count : SIZE_MAX),
        bar_(options.over.value_or(-1)) {}

  Survey finish() {
    keep_only_slowest();
    for (auto& [value, group] : groups_) {
      group.value = value;
      survey_.groups.push_back(std::move(group));
    }
    std::ranges::stable_sort(survey_.groups, std::greater(),
                             [](const CallGroup& group) { return group.durations.total_ns(); });
    return std::move(survey_);
  }

 private:
  void keep_only_slowest() {
    std::ranges::stable_sort(survey_.slowest, std::greater(), &FoundCall::duration_ns);
    if (survey_.slowest.size() < count_) return;
    survey_.slowest.resize(count_);
    bar_ = survey_.slowest.back().duration_ns();
  }

  void ended(const FoundCall& call) override {
    if (!has_own_duration(call.call, query_)) return;
    if (!choice_.admits(call)) {
      ++survey_.calls_left_out;
      return;
    }
    const bool is_over = options_.over && call.duration_ns() > *options_.over;
    survey_.durations.add(call.duration_ns());
    survey_.calls_over += is_over;
    if (options_.group_by) {
      const Value* const value = call.find(*options_.group_by);
      CallGroup& group = groups_[value ? std::optional(*value) : std::nullopt];
      group.durations.add(call.duration_ns());
      group.calls_over += is_over;
    }
    if (call.duration_ns() <= bar_) return;
    survey_.slowest.push_back(call);
    if (survey_.slowest.size() / 2 >= count_) keep_only_slowest();
  }

  const SurveyOptions& options_;
  const Query& query_;
  std::size_t count_;
  Nanoseconds bar_;  // A call must be longer to be among the slowest.
  Survey survey_;
  std::map<std::optional<Value>, CallGroup> groups_;
};

class OneCall : public CallFilter {
 public:
  OneCall(const CallChoice& choice, const FoundCall& found, TimelineVisitor& inner)
      : CallFilter(choice, inner), found_(found) {}

  bool begin_thread(const LoadedProcess& process, const ThreadInfo& thread) override {
    return thread.process == found_.thread.process && thread.stream == found_.thread.stream &&
           CallFilter::begin_thread(process, thread);
  }
  bool has_seen_enough() const override { return is_done_; }

 private:
  bool wants(const FoundCall& begun) override { return begun.ordinal == found_.ordinal; }
  void ended(const FoundCall& /*call*/) override { is_done_ = true; }

  const FoundCall& found_;
  bool is_done_ = false;
};

}  // namespace

bool has_own_duration(const Call& ended, const Query& query) {
  const Nanoseconds window_opens = query.from_ns ? *query.from_ns + 1 : INT64_MIN;  // To a tick.
  return ended.end != Call::End::kSuspended && (ended.has_entry || ended.begin_ns <= window_opens);
}

Survey survey_calls(Recording& recording, const Query& query, const CallChoice& choice,
                    const SurveyOptions& options) {
  require_timeline(recording);
  Surveyor surveyor(choice, options, query);
  replay(recording, query, surveyor);
  return surveyor.finish();
}

void replay_call(Recording& recording, const Query& query, const CallChoice& choice,
                 const FoundCall& found, TimelineVisitor& visitor) {
  OneCall filter(choice, found, visitor);
  replay(recording, query, filter);
}

}  // namespace ticktree::callgraph
