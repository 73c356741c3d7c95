#include "callgraph/answers/call_filter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "callgraph/replay/loaded_process.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

void add_if_new(NamedValues& values, const NamedValue& named, const CallChoice& choice) {
  constexpr std::size_t kMostNames = 32;
  if ((values.size() < kMostNames || std::ranges::count(choice.asked_names, named.name)) &&
      !value_named(values, named.name))
    values.push_back(named);
}

}  // namespace

const Value* FoundCall::find(FunctionId name) const {
  for (const NamedValues* list : {&arguments, &results, &values, &context}) {
    if (const Value* const found = value_named(*list, name)) return found;
  }
  return nullptr;
}

bool FoundCall::is(const FoundCall& other) const {
  return ordinal == other.ordinal && thread.stream == other.thread.stream &&
         thread.process == other.thread.process;
}

FunctionId find_value_name(Recording& recording, const Query& query, const std::string& name) {
  constexpr std::size_t kMostListed = 20;
  const FunctionTable& table = *recording.functions;
  std::vector<std::string> names;
  // Loading a process puts its names in the table.
  for (FunctionId id = 0, process = 0;; LoadedProcess::with_names(recording, query, process++)) {
    for (; id < table.size(); ++id) {
      if (table[id].kind != Kind::kValue) continue;
      if (table[id].name == name) return id;
      if (names.size() < kMostListed) names.push_back(table[id].name);
    }
    if (process == recording.processes.size()) break;
  }
  throw Error(
      fmt::format(
          "no argument or value is named \"{}\". {}", name,
          query.omits_data ? "--no-args leaves arguments out."
          : names.empty()
              ? "Record with --args FUNCTION, or log one with TICKTREE_VALUE or TICKTREE_TEXT."
              : fmt::format("The trace has {}.", fmt::join(names, ", "))),
      Error::kWrongUsage);
}

std::vector<NamedCondition> read_conditions(Recording& recording, const Query& query,
                                            const std::vector<std::string>& texts) {
  std::vector<NamedCondition> conditions;
  for (const std::string& text : texts) {
    const Condition condition(text);
    conditions.push_back({find_value_name(recording, query, condition.name()), condition});
  }
  return conditions;
}

bool CallChoice::admits(const FoundCall& ended) const {
  return std::ranges::all_of(conditions, [&ended](const NamedCondition& named) {
    const Value* const value = ended.find(named.name);
    return value && named.condition.holds(*value);
  });
}

bool CallFilter::begin_thread(const LoadedProcess& process, const ThreadInfo& thread) {
  current_ = {thread};
  depth_ = 0;
  around_.clear();
  is_inside_ = is_wanted_ = false;
  return inner_.begin_thread(process, thread);
}

void CallFilter::enter(const Call& call) {
  ++depth_;
  if (!is_inside_ &&
      std::ranges::find(choice_.functions, call.function) != choice_.functions.end()) {
    is_inside_ = true;
    current_.call = call;
    for (NamedValues* list :
         {&current_.arguments, &current_.results, &current_.values, &current_.context})
      list->clear();
    ++current_.ordinal;
    is_wanted_ = wants(current_);
  }
  if (is_wanted_) inner_.enter(call);
}

void CallFilter::leave(const Call& call) {
  --depth_;
  while (!around_.empty() && around_.back().first > depth_) around_.pop_back();
  if (is_wanted_) inner_.leave(call);
  if (!is_inside_ || call.depth != current_.call.depth) return;
  current_.call = call;
  if (is_wanted_) {
    for (auto outer = around_.rbegin(); outer != around_.rend(); ++outer)
      add_if_new(current_.context, outer->second, choice_);
    ended(current_);
  }
  is_inside_ = is_wanted_ = false;
}

void CallFilter::note_around(const NamedValue& named) {
  if (is_inside_ || !std::ranges::count(choice_.asked_names, named.name)) return;
  for (auto own = around_.rbegin(); own != around_.rend() && own->first == depth_; ++own) {
    if (own->second.name != named.name) continue;
    own->second = named;
    return;
  }
  around_.emplace_back(depth_, named);
}

void CallFilter::arguments(const NamedValues& values) {
  for (const NamedValue& named : values) note_around(named);
  if (!is_wanted_) return;
  NamedValues& list = is_in_call_itself() ? current_.arguments : current_.context;
  for (const NamedValue& named : values) add_if_new(list, named, choice_);
  for (const NamedValue& named : values) {
    const NamedValues* const origin =
        choice_.handles.origin_of(current_.thread.process, named.value, current_.call.begin_ns);
    if (!origin || !is_in_call_itself()) continue;
    for (const NamedValue& inherited : *origin) add_if_new(list, inherited, choice_);
  }
  inner_.arguments(values);
}

void CallFilter::results(const NamedValues& values) {
  if (is_in_call_itself()) current_.results = values;
  if (is_wanted_) inner_.results(values);
}

void CallFilter::value(FunctionId name, format::Number number, Nanoseconds at) {
  const NamedValue named = {name, Value::of(number)};
  note_around(named);
  if (!is_wanted_) return;
  add_if_new(current_.values, named, choice_);
  inner_.value(name, number, at);
}

void CallFilter::text(FunctionId name, const Value& text, Nanoseconds at) {
  const NamedValue named = {name, text};
  note_around(named);
  if (!is_wanted_) return;
  add_if_new(current_.values, named, choice_);
  inner_.text(name, text, at);
}

void CallFilter::marker(FunctionId name, std::int32_t color, Nanoseconds at) {
  if (is_wanted_) inner_.marker(name, color, at);
}

void CallFilter::other(const AnyEvent& event, Nanoseconds at) {
  if (is_wanted_) inner_.other(event, at);
}

}  // namespace ticktree::callgraph
