#include "report/exports/json_calls.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "callgraph/answers/slowest.h"
#include "report/exports/json_list.h"
#include "report/style/value_text.h"

namespace ticktree::report {
namespace {

using callgraph::FoundCall;
using callgraph::FunctionId;
using callgraph::NamedValue;
using callgraph::NamedValues;
using callgraph::Nanoseconds;
using callgraph::Value;

constexpr std::size_t kCallsOfEachFunction = 20;

Json datum_json(const Value& value) {
  switch (value.type) {
    case Value::Type::kSigned:
    case Value::Type::kCharacter:
      return static_cast<std::int64_t>(value.bits);
    case Value::Type::kUnsigned:
      return value.bits;
    case Value::Type::kFloat: {
      const double number = format::double_from_bits(value.bits);
      return std::isfinite(number) ? Json(number) : Json(value_text(value));
    }
    case Value::Type::kBoolean:
      return value.bits != 0;
    case Value::Type::kEnumerator:
    case Value::Type::kText:
      return value.text;
    case Value::Type::kPointer:
      return value.bits ? Json(value_text(value)) : Json();
    case Value::Type::kUnknown:
    case Value::Type::kNull:
      break;
  }
  return {};
}

// Keeps each function's slowest calls among those that have data of their own.
class DataCollector : public callgraph::TimelineVisitor {
 public:
  struct LoggedText {
    std::uint64_t count = 0;
    Nanoseconds last_ns = INT64_MIN;
    Value last;
  };

  explicit DataCollector(const callgraph::Query& query) : query_(query) {}

  bool begin_thread(const callgraph::LoadedProcess& /*process*/,
                    const callgraph::ThreadInfo& thread) override {
    thread_ = thread;
    return true;
  }
  void enter(const callgraph::Call& /*call*/) override { open_.emplace_back(); }
  void arguments(const NamedValues& values) override { open_.back().arguments = values; }
  void results(const NamedValues& values) override { open_.back().results = values; }
  void text(FunctionId name, const Value& text, Nanoseconds at) override {
    if (!open_.empty() && !value_named(open_.back().texts, name))
      open_.back().texts.push_back({name, text});
    LoggedText& logged = texts[name];
    ++logged.count;
    if (at >= logged.last_ns) logged = {logged.count, at, text};
  }
  void leave(const callgraph::Call& call) override {
    Open ended = std::move(open_.back());
    open_.pop_back();
    if ((ended.arguments.empty() && ended.results.empty() && ended.texts.empty()) ||
        !has_own_duration(call, query_))
      return;
    std::vector<FoundCall>& kept = slowest[call.function];
    const auto place = std::ranges::upper_bound(kept, call.duration_ns + call.earlier_ns,
                                                std::greater(), &FoundCall::duration_ns);
    if (place == kept.end() && kept.size() == kCallsOfEachFunction) return;
    kept.insert(place, {thread_, call, 0, std::move(ended.arguments), std::move(ended.results),
                        std::move(ended.texts)});
    if (kept.size() > kCallsOfEachFunction) kept.pop_back();
  }

  std::map<FunctionId, std::vector<FoundCall>> slowest;
  std::map<FunctionId, LoggedText> texts;

 private:
  struct Open {
    NamedValues arguments;
    NamedValues results;
    NamedValues texts;
  };

  const callgraph::Query& query_;
  callgraph::ThreadInfo thread_;
  std::vector<Open> open_;
};

Json call_json(const callgraph::Profile& profile, const FoundCall& found) {
  Json json = {{"name", profile.function(found.call.function).name},
               {"process", found.thread.process},
               {"tid", found.thread.thread_id},
               {"begin_ns", found.call.begin_ns - found.call.earlier_ns},
               {"duration_ns", found.duration_ns()}};
  if (const callgraph::Row* row = profile.row_of(found.call.function))
    json["function"] = row - profile.rows.data();
  for (const auto& [field, values] :
       {std::pair("arguments", &found.arguments), std::pair("results", &found.results),
        std::pair("texts", &found.values)}) {
    for (const NamedValue& named : *values) {
      const std::string& name = profile.function(named.name).name;
      if (named.value.is_known()) json[field][name] = datum_json(named.value);
      if (!named.value.is_known()) json["unknown"].push_back(name);
      if (named.value.is_cut) json["cut"].push_back(name);
    }
  }
  return json;
}

}  // namespace

void write_data_fields(const Job& job, std::ostream& out) {
  const callgraph::Profile& profile = job.profile;
  if (!profile.diagnostics.count(trace::Diagnostic::kHoldsData)) return;
  DataCollector collector(job.query);
  callgraph::replay(job.recording, job.query, collector);
  std::vector<Json> calls;
  for (const auto& [function, kept] : collector.slowest) {
    for (const FoundCall& found : kept) calls.push_back(call_json(profile, found));
  }
  std::vector<Json> texts;
  for (const auto& [name, logged] : collector.texts) {
    Json& json =
        texts.emplace_back(Json{{"name", profile.function(name).name}, {"count", logged.count}});
    if (logged.last.is_known()) json["last"] = datum_json(logged.last);
  }
  write_indexed(
      "slowest_calls", 0, calls.size(), [&](std::uint32_t i) { return calls[i]; }, out);
  write_indexed(
      "texts", 0, texts.size(), [&](std::uint32_t i) { return texts[i]; }, out);
}

}  // namespace ticktree::report
