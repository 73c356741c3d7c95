// Turns the payloads of trace/format/payload.h into values with names and types.
#pragma once

#include <unordered_map>

#include "callgraph/model/value.h"
#include "trace/format/payload.h"
#include "trace/journal.h"

namespace ticktree::callgraph {

class PayloadDecoder {
 public:
  // Gives each item's name an id.
  void add_layouts(const trace::Journal& journal, FunctionTable& functions);

  // Replaces `values` with a call's arguments or results. None if their layout was lost.
  void decode(format::PayloadWords words, NamedValues& values) const;

 private:
  struct NamedLayout {
    trace::Layout items;
    std::vector<FunctionId> names;
  };

  std::unordered_map<std::uint32_t, NamedLayout> layouts_;
};

// The next item of a payload, which should be a text.
Value read_text(format::PayloadReader& in);

}  // namespace ticktree::callgraph
