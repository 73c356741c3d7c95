#include "callgraph/answers/slowest.h"

#include <algorithm>

namespace ticktree::callgraph {
namespace {

constexpr std::size_t kMostValues = 4;

class SlowestFinder : public CallFilter {
 public:
  SlowestFinder(const std::vector<FunctionId>& functions, std::size_t count, const Query& query)
      : CallFilter(functions, idle_),
        count_(count),
        window_opens_(query.from_ns ? *query.from_ns + 1 : INT64_MIN) {}

  void keep_only_slowest() {
    std::ranges::stable_sort(slowest, std::greater(), &FoundCall::duration_ns);
    if (slowest.size() < count_) return;
    slowest.resize(count_);
    bar_ = slowest.back().duration_ns();
  }

  std::vector<FoundCall> slowest;

 private:
  void ended(const FoundCall& call) override {
    // A call that was suspended is met again where it ends.
    if (call.call.end == Call::End::kSuspended || call.duration_ns() <= bar_) return;
    // A frame that came through a fork or a pause is no call of this thread's, and has no duration.
    if (!call.call.has_entry && call.call.begin_ns > window_opens_) return;
    slowest.push_back(call);
    if (slowest.size() / 2 >= count_) keep_only_slowest();
  }

  TimelineVisitor idle_;
  std::size_t count_;
  Nanoseconds window_opens_;  // Rounded up to a tick.
  Nanoseconds bar_ = -1;      // A call must be longer to be among the slowest.
};

class OneCall : public CallFilter {
 public:
  OneCall(const std::vector<FunctionId>& functions, const FoundCall& found, TimelineVisitor& inner)
      : CallFilter(functions, inner), found_(found) {}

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

bool CallFilter::begin_thread(const LoadedProcess& process, const ThreadInfo& thread) {
  current_ = {thread};
  is_inside_ = is_wanted_ = false;
  return inner_.begin_thread(process, thread);
}

void CallFilter::enter(const Call& call) {
  if (!is_inside_ && std::ranges::find(functions_, call.function) != functions_.end()) {
    is_inside_ = true;
    current_.call = call;
    current_.values.clear();
    ++current_.ordinal;
    is_wanted_ = wants(current_);
  }
  if (is_wanted_) inner_.enter(call);
}

void CallFilter::leave(const Call& call) {
  if (is_wanted_) inner_.leave(call);
  if (!is_inside_ || call.depth != current_.call.depth) return;
  current_.call = call;
  if (is_wanted_) ended(current_);
  is_inside_ = is_wanted_ = false;
}

void CallFilter::value(FunctionId name, format::Number number, Nanoseconds at) {
  if (!is_wanted_) return;
  const bool is_new = std::ranges::none_of(current_.values,
                                           [name](const auto& seen) { return seen.first == name; });
  if (is_new && current_.values.size() < kMostValues) current_.values.emplace_back(name, number);
  inner_.value(name, number, at);
}

void CallFilter::marker(FunctionId name, std::int32_t color, Nanoseconds at) {
  if (is_wanted_) inner_.marker(name, color, at);
}

void CallFilter::other(const AnyEvent& event, Nanoseconds at) {
  if (is_wanted_) inner_.other(event, at);
}

std::vector<FoundCall> find_slowest(Recording& recording, const Query& query,
                                    const std::vector<FunctionId>& functions, std::size_t count) {
  require_timeline(recording);
  SlowestFinder finder(functions, count ? count : SIZE_MAX, query);
  replay(recording, query, finder);
  finder.keep_only_slowest();
  return std::move(finder.slowest);
}

void replay_call(Recording& recording, const Query& query, const std::vector<FunctionId>& functions,
                 const FoundCall& found, TimelineVisitor& visitor) {
  OneCall filter(functions, found, visitor);
  replay(recording, query, filter);
}

}  // namespace ticktree::callgraph
