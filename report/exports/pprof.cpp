// pprof's profile.proto, gzipped. A sample is a call path and a line, with a value for every
// weight.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "report/exports/exports.h"
#include "report/exports/gzip.h"
#include "report/exports/line_costs.h"
#include "report/exports/protobuf.h"
#include "report/exports/stacks.h"

namespace ticktree::report {
namespace {

// Field numbers.
struct ProfileField {
  enum {
    kSampleType = 1,
    kSample,
    kMapping,
    kLocation,
    kFunction,
    kString,
    kDuration = 10,
    kComment = 13,
    kDefaultType
  };
};
struct ValueType {
  enum { kType = 1, kUnit };
};
struct Sample {
  enum { kLocations = 1, kValues };
};
struct Mapping {
  enum { kId = 1, kFile = 5, kHasFunctions = 7, kHasFiles, kHasLines };
};
struct Location {
  enum { kId = 1, kMapping, kLine = 4 };
};
struct Line {
  enum { kFunction = 1, kLine };
};
struct FunctionField {
  enum { kId = 1, kName, kSystemName, kFile, kStartLine };
};

class PprofWriter {
 public:
  explicit PprofWriter(const callgraph::Profile& profile) : profile_(profile) { intern(""); }

  std::string encode(const callgraph::Metric& first_shown) {
    const std::vector<callgraph::Metric> weights = metrics_of(profile_);
    for (const callgraph::Metric& weight : weights) {
      out_.message(ProfileField::kSampleType,
                   Message()
                       .number(ValueType::kType, intern(weight.pprof_type))
                       .number(ValueType::kUnit, intern(weight.unit == callgraph::Unit::kTime
                                                            ? "nanoseconds"
                                                            : unit_name(weight.unit))));
    }
    // pprof names the profile after its first mapping.
    if (!profile_.processes.empty()) mapping_of(profile_.processes[0].program);
    const LineCosts line_costs(profile_, weights);
    for_each_stack(profile_, [&](const auto& stack, callgraph::Node node) {
      if (!stack.empty()) node.function = stack.back();
      for (const LineCost& cost : line_costs.of(node)) {
        if (std::ranges::max(cost.amounts) == 0) continue;
        std::vector<std::uint64_t> locations;
        for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
          locations.push_back(
              location_of(*frame, locations.empty() ? cost.line : profile_.function(*frame).line));
        }
        out_.message(
            ProfileField::kSample,
            Message().packed(Sample::kLocations, locations).packed(Sample::kValues, cost.amounts));
      }
    });
    for (const auto& entry : profile_.diagnostics.entries())
      out_.number(ProfileField::kComment, intern(entry.message));
    out_.number(ProfileField::kDuration,
                static_cast<std::uint64_t>(profile_.end_ns - profile_.begin_ns));
    out_.number(ProfileField::kDefaultType, intern(first_shown.pprof_type));
    return strings_.bytes() + out_.bytes();
  }

 private:
  std::uint64_t intern(std::string_view text) {
    const auto [entry, is_new] = string_ids_.try_emplace(std::string(text), string_ids_.size());
    if (is_new) strings_.text(ProfileField::kString, text);
    return entry->second;
  }

  std::uint64_t mapping_of(const std::string& module) {
    const auto [entry, is_new] = mappings_.try_emplace(module, mappings_.size() + 1);
    if (is_new) {
      out_.message(ProfileField::kMapping, Message()
                                               .number(Mapping::kId, entry->second)
                                               .number(Mapping::kFile, intern(module))
                                               .number(Mapping::kHasFunctions, 1)
                                               .number(Mapping::kHasFiles, 1)
                                               .number(Mapping::kHasLines, 1));
    }
    return entry->second;
  }

  std::uint64_t function_of(callgraph::FunctionId function_id) {
    const std::uint64_t id = std::uint64_t{function_id} + 1;
    if (!described_.insert(function_id).second) return id;
    const callgraph::Function& function = profile_.function(function_id);
    // Given the same name twice, pprof takes it for a symbol and strips what is in brackets.
    const std::string system_name = function.signature == function.name ? "" : function.signature;
    out_.message(ProfileField::kFunction,
                 Message()
                     .number(FunctionField::kId, id)
                     .number(FunctionField::kName, intern(function.name))
                     .number(FunctionField::kSystemName, intern(system_name))
                     .number(FunctionField::kFile, intern(function.file))
                     .number(FunctionField::kStartLine, function.line));
    return id;
  }

  std::uint64_t location_of(callgraph::FunctionId function_id, std::uint32_t line) {
    const auto [entry, is_new] = locations_.try_emplace({function_id, line}, locations_.size() + 1);
    const std::uint64_t id = entry->second;
    if (!is_new) return id;
    const callgraph::Function& function = profile_.function(function_id);
    Message location;
    location.number(Location::kId, id);
    if (!function.module.empty()) location.number(Location::kMapping, mapping_of(function.module));
    location.message(
        Location::kLine,
        Message().number(Line::kFunction, function_of(function_id)).number(Line::kLine, line));
    out_.message(ProfileField::kLocation, location);
    return id;
  }

  const callgraph::Profile& profile_;
  Message out_;
  Message strings_;
  std::unordered_map<std::string, std::uint64_t> string_ids_;
  std::map<std::string, std::uint64_t> mappings_;
  std::set<callgraph::FunctionId> described_;
  std::map<std::pair<callgraph::FunctionId, std::uint32_t>, std::uint64_t> locations_;
};

}  // namespace

void write_pprof(const Job& job, std::ostream& out) {
  out << gzip(PprofWriter(job.profile).encode(find_metric(job.profile, job.options.weight)));
}

}  // namespace ticktree::report
