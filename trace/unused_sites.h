// A forked child starts its journal with every site, place and stack of its parent's, and mostly
// uses few of them.
#pragma once

#include "trace/file.h"
#include "trace/journal.h"

namespace ticktree::trace {

// Takes those that none of a forked child's events or totals need out of its journal. It leaves any
// other process alone, and a child that has its names already, still runs, has payloads that
// hide their sites, or has so many events that its journal hardly counts.
void drop_unused_sites(const Process& process, Journal& journal);

}  // namespace ticktree::trace
