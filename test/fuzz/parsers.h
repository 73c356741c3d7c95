// The parsers that a whole trace seldom leads a fuzzer into: what users type, and the payloads that
// a trace holds compressed.
#pragma once

#include <string>
#include <string_view>

#include "callgraph/replay/recording.h"

namespace ticktree::test {

// Its first line names a parser, which gets the rest. Without one it is rules or budgets. Throws
// what the parser does.
void feed_a_parser(const std::string& input);

// With the names that the trace holds, and no others.
callgraph::Recording open_recording(const std::string& path);

}  // namespace ticktree::test
