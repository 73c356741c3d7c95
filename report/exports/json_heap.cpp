#include "report/exports/json_heap.h"

#include "report/exports/json_list.h"

namespace ticktree::report {
namespace {

using callgraph::HeapCosts;
using callgraph::HeapProfile;

Json with_costs(Json json, const HeapCosts& costs, std::uint64_t peak, const HeapProfile& heap) {
  json["allocations"] = costs.allocated.blocks;
  json["allocated_bytes"] = costs.allocated.bytes;
  json["temporaries"] = costs.temporaries;
  json["peak_bytes"] = peak;
  json["unfreed_blocks"] = costs.unfreed.blocks;
  json["unfreed_bytes"] = costs.unfreed.bytes;
  if (heap.is_scanned()) {
    json["lost_blocks"] = costs.lost.blocks;
    json["lost_bytes"] = costs.lost.bytes;
    json["indirectly_lost_bytes"] = costs.lost_indirectly.bytes;
  }
  if (costs.overhead_bytes) json["overhead_bytes"] = costs.overhead_bytes;
  return json;
}

Json pairs(const std::vector<callgraph::HeapPoint>& samples) {
  Json json = Json::array();
  for (const callgraph::HeapPoint& sample : samples) json.push_back({sample.at, sample.bytes});
  return json;
}

}  // namespace

void write_heap_fields(const HeapProfile& heap, std::ostream& out) {
  out << ",\n  \"memory\": "
      << json_text(with_costs(Json::object(), heap.total, heap.tags[0].peak_bytes, heap));
  const auto tag_json = [&heap](std::uint32_t id) {
    const callgraph::HeapGroup& tag = heap.tags[id];
    return with_costs({{"name", heap.tag_name(id)}}, tag.costs, tag.peak_bytes, heap);
  };
  const auto heap_json = [&heap](std::uint32_t id) {
    const callgraph::HeapGroup& group = heap.heaps[id];
    Json json = with_costs({{"name", group.name}}, group.costs, group.peak_bytes, heap);
    if (group.alignment) json["max_alignment"] = group.alignment;
    return json;
  };
  const auto counters_json = [&heap](std::uint32_t id) {
    const callgraph::HeapProcess& process = heap.processes[id];
    return Json{{"process", process.process},
                {"peak_ns", process.peak.at},
                {"live_bytes", pairs(process.live)},
                {"resident_bytes", pairs(process.resident)}};
  };
  write_indexed("memory_tags", 1, heap.tags.size(), tag_json, out);
  write_indexed("memory_heaps", 0, heap.heaps.size(), heap_json, out);
  write_indexed("memory_counters", 0, heap.processes.size(), counters_json, out);
}

}  // namespace ticktree::report
