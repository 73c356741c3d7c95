#include "report/html/waits.h"

#include <algorithm>
#include <span>

#include "callgraph/model/wait_profile.h"
#include "report/style/labels.h"

namespace ticktree::report {
namespace {

using Json = nlohmann::json;

template <typename Item>
std::span<const Item> first(const std::vector<Item>& items, std::size_t most) {
  return {items.data(), std::min(items.size(), most)};
}

}  // namespace

Json waits_json(const callgraph::Profile& profile, std::set<callgraph::FunctionId>& used) {
  constexpr std::size_t kMostRows = 8;
  constexpr std::size_t kMostCallers = 2;
  const callgraph::WaitProfile& waits = *profile.waits;
  Json json = {{"contention", Json::array()},
               {"files", Json::array()},
               {"contentionCount", waits.contention.size()},
               {"fileCount", waits.files.size()}};
  for (const callgraph::Contention& row : first(waits.contention, kMostRows)) {
    used.insert({row.waiter, row.holder});
    const callgraph::ThreadInfo& thread = row.holder_thread;
    json["contention"].push_back({{"waiter", row.waiter},
                                  {"holder", row.holder},
                                  {"waits", row.waits},
                                  {"time", row.time},
                                  {"thread", thread_label(thread, profile.processes[thread.process],
                                                          profile.processes.size() > 1)}});
  }
  for (const callgraph::FileActivity& file : first(waits.files, kMostRows)) {
    Json callers = Json::array();
    for (const auto& [caller, totals] : first(file.callers, kMostCallers)) {
      used.insert(caller);
      if (caller) callers.push_back({{"func", caller}, {"time", totals.time}});
    }
    const callgraph::FileTotals& totals = file.totals;
    json["files"].push_back({{"path", file.path},
                             {"time", totals.time},
                             {"opens", totals.opens},
                             {"reads", totals.reads},
                             {"writes", totals.writes},
                             {"syncs", totals.syncs},
                             {"failures", totals.failures},
                             {"read", totals.read_bytes},
                             {"written", totals.written_bytes},
                             {"callers", callers}});
  }
  return json;
}

}  // namespace ticktree::report
