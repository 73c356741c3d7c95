// Works out the part of the plan that --args needs: see trace/format/captures.h.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "recorder/arguments/items.h"
#include "recorder/options/recording_options.h"
#include "symbolizer/module.h"

namespace ticktree::recorder {

class CapturePlanner {
 public:
  explicit CapturePlanner(const RecordingOptions& options);

  // If a request names the function, appends its captures to `captures` and returns true.
  bool add_function(symbolizer::Module& module, const symbolizer::Function& symbol,
                    const callgraph::Function& function, std::string& captures);

  // After all functions. Takes the requests that are left for library calls, and throws for one
  // that can record nothing. `seen` has names to suggest.
  void finish(const callgraph::FunctionTable& seen, const Notify& notify);

  std::vector<std::string> import_globs() const;
  std::string end_of_plan() const;

 private:
  struct Outcome {
    std::size_t planned = 0;
    std::size_t failed = 0;
    std::string first_failure;
  };
  struct Import {
    std::string glob;
    std::string entry;
    std::string exit;
  };

  std::string plan_function(const ArgumentRequest& request, symbolizer::Module& module,
                            const symbolizer::Function& symbol);
  void plan_import(const ArgumentRequest& request);
  std::string encode(std::vector<Item> items);

  const RecordingOptions& options_;
  std::vector<Outcome> outcomes_;  // By request.
  std::set<std::uint64_t> filter_;
  std::map<std::string, std::size_t> layouts_;  // Their indices, by their bytes.
  std::vector<Import> imports_;
  bool has_left_out_items_ = false;
};

}  // namespace ticktree::recorder
