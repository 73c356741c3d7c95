// Where -o sends a report.
#pragma once

#include <functional>
#include <ostream>
#include <string>

namespace ticktree::cli {

// Calls `write` with the file, or with the standard output if `path` is empty or "-". A file that
// is already there is only replaced once all has been written.
void write_output(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace ticktree::cli
