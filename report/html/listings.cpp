#include "report/html/listings.h"

#include <algorithm>

#include "report/html/memory.h"

namespace ticktree::report {
namespace {

using callgraph::FunctionId;
using callgraph::FunctionTable;
using Json = nlohmann::json;

template <typename Amount>
void add_cost(Json& line, const char* weight, Amount amount) {
  Json& sum = line["costs"][weight];
  sum = static_cast<std::uint64_t>(amount) + (sum.is_null() ? 0 : sum.get<std::uint64_t>());
}

}  // namespace

Listings::Listings(const callgraph::Profile& profile, const Sources* sources,
                   const std::set<FunctionId>& in_page)
    : profile_(profile), sources_(sources) {
  if (!sources) return;
  for (const auto& [id, last_line] : sources->last_lines) {
    const callgraph::Function& function = profile.function(id);
    if (function.kind == callgraph::Kind::kFunction)
      instances_[{function.file, function.line}].lines[id] = Json::object();
  }
  std::erase_if(instances_, [](const auto& entry) { return entry.second.lines.size() < 2; });
  add_call_lines(in_page);
  for (const auto& entry : profile.lines) {
    add(entry.first.first, entry.first.second, FunctionTable::kRoot, [&](Json& line) {
      add_cost(line, "hits", entry.second.hits);
      add_cost(line, "own", entry.second.time);
    });
  }
  for (const callgraph::HotSpot& spot : profile.hot_lines) {
    add(spot.file, spot.line, spot.function, [&](Json& line) {
      add_cost(line, "sampled", spot.time);
      add_cost(line, "samples", spot.samples);
    });
  }
  if (profile.heap) add_heap_lines(in_page);
}

std::size_t Listings::file_index(const std::string& path) {
  const auto [entry, is_new] = file_indexes_.try_emplace(path, files_.size());
  if (!is_new) return entry->second;
  Json& json = files_.emplace_back(Json{{"path", path}, {"lines", Json::object()}});
  if (sources_ && sources_->files.contains(path)) {
    const Sources::File& file = sources_->files.at(path);
    json["changed"] = file.has_changed;
    for (const auto& [line, text] : file.lines) json["text"][std::to_string(line)] = text;
  }
  return entry->second;
}

void Listings::describe_instance(FunctionId id, Json& function) const {
  const auto found = instances_.find({profile_.function(id).file, profile_.function(id).line});
  if (found == instances_.end() || !found->second.lines.contains(id)) return;
  if (found->second.are_mixed) {
    function["instances"] = found->second.lines.size();
  } else {
    function["lines"] = found->second.lines.at(id);
  }
}

void Listings::add(const std::string& path, std::uint32_t line, FunctionId holder,
                   const Change& change) {
  const auto file = sources_->files.find(path);
  if (file == sources_->files.end() || !file->second.lines.contains(line)) return;
  const std::size_t index = file_index(path);
  const std::string key = std::to_string(line);
  change(files_[index]["lines"][key]);

  const auto end = instances_.upper_bound({path, line});
  for (auto group = instances_.lower_bound({path, 0}); group != end; ++group) {
    Instances& instances = group->second;
    if (line > sources_->last_lines.at(instances.lines.begin()->first)) continue;
    const callgraph::Function& function = profile_.function(holder);
    // A lambda within the template shows its costs in its own listing.
    const bool is_nested =
        function.file == path && function.line > group->first.second && function.line <= line;
    if (const auto own = instances.lines.find(holder); own != instances.lines.end()) {
      change(own->second[key]);
    } else if (!is_nested) {
      instances.are_mixed = true;
    }
  }
}

void Listings::add_call_lines(const std::set<FunctionId>& in_page) {
  for (const callgraph::CallLine& call : profile_.call_lines) {
    if (!in_page.contains(call.callee)) continue;
    for (const auto& part : call.by_holder) {
      add(call.file, call.line, part.first, [&](Json& line) {
        add_cost(line, "time", part.second.total_ns);
        add_cost(line, "calls", part.second.calls);
        Json& callees = line["callees"];
        if (callees.empty() || callees.back() != call.callee) callees.push_back(call.callee);
      });
    }
  }
}

void Listings::add_heap_lines(const std::set<FunctionId>& in_page) {
  const callgraph::HeapProfile& heap = *profile_.heap;
  const std::vector<FunctionId> recorded = recorded_functions(profile_, in_page);
  for (const HeapLine& each : heap_costs_by_line(heap)) {
    add(heap.files[each.file], each.line, recorded[each.function], [&](Json& line) {
      add_cost(line, "allocations", each.costs.allocated.blocks);
      add_cost(line, "allocated", each.costs.allocated.bytes);
      add_cost(line, "peak", each.costs.at_peak_bytes);
      add_cost(line, "unfreed", each.costs.unfreed.bytes);
      add_cost(line, "lost", each.costs.lost.bytes);
    });
  }
}

}  // namespace ticktree::report
