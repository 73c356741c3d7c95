// A process's journal, parsed: what the numbers in its events stand for.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trace/file.h"
#include "trace/format/journal.h"
#include "trace/layout.h"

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
  std::uint32_t parent = 0;  // From a kParent record.
};

// Some of the calls that lead to a sampled instruction.
struct SampledStack {
  std::uint32_t outer = 0;  // The same without its innermost call; always a lower id.
  std::uint32_t place = 0;
};

struct Journal {
  std::map<std::string, std::string> properties;
  std::vector<Module> modules;       // By id.
  std::vector<Site> sites;           // By id. Each one's `first` and modules are valid indices.
  std::vector<SampledStack> stacks;  // By id.
  std::map<std::uint32_t, Layout> layouts;  // By id.
  std::uint32_t first_place_site = 0;
  Bytes records;  // All that were intact, for sealing.

  // The site of kind kPlace that stands for a sampled place; 0 if the journal has none.
  std::uint32_t site_of_place(std::uint32_t place) const;

  // Whether a sample started the recording, and no hook, wrapper or markup ever ran.
  bool has_only_samples() const;

  // Whether its events may hold arguments, results or logged text.
  bool holds_data() const;

  std::string property(const std::string& name) const;
  void add_property(const std::string& name, const std::string& value);
};

void append_record(Bytes& records, const Bytes& fields);

Journal read_journal(const Process& process, Diagnostics& diagnostics);
Journal journal_of(const Bytes& records);

}  // namespace ticktree::trace
