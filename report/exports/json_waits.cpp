#include "report/exports/json_waits.h"
#include "callgraph/model/wait_profile.h"
#include "report/exports/json_list.h"

namespace ticktree::report {
namespace {

using callgraph::FunctionId;
using callgraph::Profile;

// By name too, since a holder may be in a thread that the report leaves out.
Json function_json(const Profile& profile, FunctionId id) {
  if (id == callgraph::FunctionTable::kRoot) return nullptr;
  Json json = {{"name", profile.function(id).name}};
  if (const callgraph::Row* row = profile.row_of(id)) json["id"] = row - profile.rows.data();
  return json;
}

Json contention_json(const Profile& profile, const callgraph::Contention& row) {
  Json path = Json::array();
  for (const FunctionId id : row.holder_path) path.push_back(profile.function(id).name);
  return {{"waiter", function_json(profile, row.waiter)},
          {"holder", function_json(profile, row.holder)},
          {"waits", row.waits},
          {"total_ns", row.time},
          {"longest",
           {{"ns", row.longest_ns},
            {"at_ns", row.longest_at_ns},
            {"process", row.holder_thread.process},
            {"holder_tid", row.holder_thread.thread_id},
            {"holder_thread", row.holder_thread.name},
            {"holder_path", path}}}};
}

Json with_totals(Json json, const callgraph::FileTotals& totals) {
  json.update(Json{{"opens", totals.opens},
                   {"reads", totals.reads},
                   {"writes", totals.writes},
                   {"syncs", totals.syncs},
                   {"failures", totals.failures},
                   {"read_bytes", totals.read_bytes},
                   {"written_bytes", totals.written_bytes},
                   {"total_ns", totals.time}});
  return json;
}

Json file_json(const Profile& profile, const callgraph::FileActivity& file) {
  Json json = with_totals({{"path", file.path}}, file.totals);
  for (const auto& [caller, totals] : file.callers)
    json["callers"].push_back(with_totals({{"function", function_json(profile, caller)}}, totals));
  return json;
}

}  // namespace

void write_wait_fields(const Profile& profile, std::ostream& out) {
  if (!profile.waits) return;
  write_list("contention", profile.waits->contention, contention_json, profile, out);
  write_list("files", profile.waits->files, file_json, profile, out);
}

}  // namespace ticktree::report
