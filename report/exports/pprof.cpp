// pprof's profile.proto, gzipped. Each call path is a sample, with a value for every weight.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "report/exports/exports.h"
#include "report/exports/gzip.h"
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
    for_each_stack(profile_, [&](const auto& stack, const callgraph::Node& node) {
      std::vector<std::uint64_t> values, locations;
      values.reserve(weights.size());
      for (const callgraph::Metric& weight : weights) values.push_back(weight.self(node));
      if (std::ranges::max(values) == 0) return;
      for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame)
        locations.push_back(location_of(*frame));
      out_.message(ProfileField::kSample,
                   Message().packed(Sample::kLocations, locations).packed(Sample::kValues, values));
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

  // A function and its one location share an id.
  std::uint64_t location_of(callgraph::FunctionId function_id) {
    const std::uint64_t id = std::uint64_t{function_id} + 1;
    if (!located_.insert(function_id).second) return id;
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
    Message location;
    location.number(Location::kId, id);
    if (!function.module.empty()) location.number(Location::kMapping, mapping_of(function.module));
    location.message(Location::kLine,
                     Message().number(Line::kFunction, id).number(Line::kLine, function.line));
    out_.message(ProfileField::kLocation, location);
    return id;
  }

  const callgraph::Profile& profile_;
  Message out_;
  Message strings_;
  std::unordered_map<std::string, std::uint64_t> string_ids_;
  std::map<std::string, std::uint64_t> mappings_;
  std::set<callgraph::FunctionId> located_;
};

}  // namespace

void write_pprof(const Job& job, std::ostream& out) {
  out << gzip(PprofWriter(job.profile).encode(find_metric(job.profile, job.options.weight)));
}

}  // namespace ticktree::report
