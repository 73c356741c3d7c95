// A process's journal, parsed: what the numbers in its events stand for.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trace/file.h"
#include "trace/format/journal.h"

namespace ticktree::trace {

struct Module {
  std::string path;  // Empty for module 0, which is code outside any file.
  std::string build_id;
  std::uint64_t bias = 0;
  std::uint64_t file_size = 0;
  std::int64_t modified_ns = 0;
};

struct Site : format::Site {
  std::string name;  // Of a region, value or marker.
  bool is_defined = false;
};

struct Journal {
  std::map<std::string, std::string> properties;
  std::vector<Module> modules;  // By id.
  std::vector<Site> sites;      // By id. Each one's `first` and modules are valid indices.
  Bytes records;                // All that were intact, for sealing.

  std::string property(const std::string& name) const;
  void add_property(const std::string& name, const std::string& value);
};

void append_record(Bytes& records, const Bytes& fields);

Journal read_journal(const Process& process, Diagnostics& diagnostics);

}  // namespace ticktree::trace
