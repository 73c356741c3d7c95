#include "report/html/heap_plots.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/html/encoding.h"
#include "report/style/labels.h"

namespace ticktree::report {
namespace {

using callgraph::HeapPoint;
using callgraph::HeapProcess;
using callgraph::Nanoseconds;
using callgraph::Profile;
using Json = nlohmann::json;
using Curve = std::vector<HeapPoint>;

// By process: when the last of its threads ended.
std::vector<Nanoseconds> ends_of_processes(const Profile& profile) {
  std::vector<Nanoseconds> ends(profile.processes.size());
  for (const callgraph::ThreadInfo& thread : profile.threads)
    ends[thread.process] = std::max(ends[thread.process], thread.end_ns);
  return ends;
}

// What a process had not freed goes with it.
Curve until_end(Curve curve, Nanoseconds process_end, const Profile& profile) {
  if (!curve.empty() && process_end < profile.end_ns)
    curve.push_back({std::max(process_end, curve.back().at), 0});
  return curve;
}

// Each stretch of time keeps its highest and its last point.
Curve thinned(const Curve& curve) {
  constexpr Nanoseconds kStretches = 4096;
  if (curve.size() <= 2 * kStretches) return curve;
  const Nanoseconds step = (curve.back().at - curve.front().at) / kStretches + 1;
  Curve kept;
  for (auto first = curve.begin(); first != curve.end();) {
    const auto end = std::find_if(
        first, curve.end(), [&](const HeapPoint& point) { return point.at >= first->at + step; });
    const auto highest = std::ranges::max_element(first, end, {}, &HeapPoint::bytes);
    kept.push_back(*highest);
    if (highest + 1 != end) kept.push_back(end[-1]);
    first = end;
  }
  return kept;
}

Curve sum_over_processes(const Profile& profile, Curve HeapProcess::*which) {
  const std::vector<Nanoseconds> ends = ends_of_processes(profile);
  Curve steps;  // A step down wraps around, and so does the sum.
  for (const HeapProcess& process : profile.heap->processes) {
    std::uint64_t held = 0;
    for (const HeapPoint& point : until_end(process.*which, ends[process.process], profile))
      steps.push_back({point.at, point.bytes - std::exchange(held, point.bytes)});
  }
  std::ranges::stable_sort(steps, {}, &HeapPoint::at);
  for (std::size_t i = 1; i < steps.size(); ++i) steps[i].bytes += steps[i - 1].bytes;
  return thinned(steps);
}

Json heap_plot(const std::string& name, const Curve& curve) {
  return {{"name", name},
          {"unit", "bytes"},
          {"at", column(curve, &HeapPoint::at)},
          {"value", column(curve, &HeapPoint::bytes)}};
}

}  // namespace

Json summed_heap_plots(const Profile& profile) {
  const std::size_t count = profile.heap->processes.size();
  const std::string whose = count > 1 ? fmt::format(" of all {} processes", count) : "";
  Json plots = Json::array();
  for (const auto& [name, which] : {std::pair("Live heap", &HeapProcess::live),
                                    std::pair("Resident size", &HeapProcess::resident)}) {
    const Curve curve = sum_over_processes(profile, which);
    if (!curve.empty()) plots.push_back(heap_plot(name + whose, curve));
  }
  return plots;
}

Json largest_heap_plots(const Profile& profile) {
  constexpr std::size_t kMostProcesses = 8;
  std::vector<const HeapProcess*> largest;
  for (const HeapProcess& process : profile.heap->processes) {
    if (profile.heap->processes.size() > 1 && !process.live.empty()) largest.push_back(&process);
  }
  std::ranges::stable_sort(largest, std::greater(),
                           [](const HeapProcess* process) { return process->peak.bytes; });
  largest.resize(std::min(largest.size(), kMostProcesses));
  const std::vector<Nanoseconds> ends = ends_of_processes(profile);
  return column(largest, [&](const HeapProcess* process) {
    return heap_plot(process_label(profile.processes[process->process]),
                     until_end(process->live, ends[process->process], profile));
  });
}

}  // namespace ticktree::report
