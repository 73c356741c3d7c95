// The text views of the heap.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "callgraph/heap/leaks.h"
#include "report/text/view.h"

namespace ticktree::report {

struct MemoryOptions {
  std::string by = "function";  // One of memory_groupings().
  std::string sort = "bytes";   // One of memory_sort_keys().
  bool shows_system = false;
  bool has_window = false;
};

std::vector<std::string> memory_groupings();
std::vector<std::string> memory_sort_keys();

// Throws, with how to record it, unless the profile knows what became of each block.
const callgraph::HeapProfile& require_heap(const callgraph::Profile& profile);

void write_memory(const callgraph::Profile& profile, const MemoryOptions& memory,
                  const ViewOptions& options, std::ostream& out);
void write_leaks(const callgraph::HeapProfile& heap, const callgraph::Leaks& leaks,
                 const callgraph::LeakQuery& query, const ViewOptions& options, std::ostream& out);

// For the end of a run: a few lines, or nothing if the heap was not followed.
void write_memory_summary(const callgraph::Profile& profile, const ViewOptions& options,
                          std::ostream& out);

// --- Shared by these views

std::string amount_text(const callgraph::Amount& amount);  // "22,784 bytes in 89 blocks"
const char* fate_of(const callgraph::Leak& leak);          // "lost"
std::string leak_verdict(const callgraph::HeapProfile& heap, const callgraph::Leaks& leaks,
                         const callgraph::LeakQuery& query);

// A line for each frame, innermost first, with recursion rolled up.
std::vector<std::string> path_lines(const callgraph::HeapProfile& heap, callgraph::PathId path,
                                    bool shows_system, const ViewOptions& options,
                                    std::size_t width);

}  // namespace ticktree::report
