// The page's source files, with the costs on their lines.
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "report/html/sources.h"

namespace ticktree::report {

class Listings {
 public:
  // `sources` is null for a page without them.
  Listings(const callgraph::Profile& profile, const Sources* sources,
           const std::set<callgraph::FunctionId>& in_page);

  std::size_t file_index(const std::string& path);

  // The instances of a template share their lines. Each gets its own costs, or where those cannot
  // be told apart, the number of functions whose costs the lines add up.
  void describe_instance(callgraph::FunctionId id, nlohmann::json& function) const;

  nlohmann::json take_files() { return std::move(files_); }

 private:
  struct Instances {
    std::map<callgraph::FunctionId, nlohmann::json> lines;
    bool are_mixed = false;
  };
  using Place = std::pair<std::string, std::uint32_t>;
  using Change = std::function<void(nlohmann::json& line)>;

  // `holder` is the function whose code it is, or the root if that is not known.
  void add(const std::string& path, std::uint32_t line, callgraph::FunctionId holder,
           const Change& change);
  void add_call_lines(const std::set<callgraph::FunctionId>& in_page);
  void add_heap_lines(const std::set<callgraph::FunctionId>& in_page);

  const callgraph::Profile& profile_;
  const Sources* sources_;
  nlohmann::json files_ = nlohmann::json::array();
  std::map<std::string, std::size_t> file_indexes_;
  std::map<Place, Instances> instances_;  // By where they begin.
};

}  // namespace ticktree::report
