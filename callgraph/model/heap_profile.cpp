#include "callgraph/model/heap_profile.h"

#include <algorithm>

#include "trace/format/glob.h"

namespace ticktree::callgraph {
namespace {

template <typename Index, typename Item>
std::uint32_t intern(Index& index, typename Index::key_type key, std::vector<Item>& items,
                     const Item& item) {
  const auto [entry, is_new] =
      index.try_emplace(std::move(key), static_cast<std::uint32_t>(items.size()));
  if (is_new) items.push_back(item);
  return entry->second;
}

}  // namespace

Amount& Amount::operator+=(const Amount& other) {
  blocks += other.blocks;
  bytes += other.bytes;
  return *this;
}

HeapCosts& HeapCosts::operator+=(const HeapCosts& other) {
  allocated += other.allocated;
  overhead_bytes += other.overhead_bytes;
  temporaries += other.temporaries;
  at_peak_bytes += other.at_peak_bytes;
  unfreed += other.unfreed;
  lost += other.lost;
  lost_indirectly += other.lost_indirectly;
  return *this;
}

bool HeapProfile::is_scanned() const {
  return std::ranges::any_of(processes, &HeapProcess::is_scanned);
}

std::string HeapProfile::tag_name(std::uint32_t tag) const {
  std::vector<std::uint32_t> levels;
  for (; tag; tag = tags[tag].parent) levels.push_back(tag);
  std::string name;
  for (auto level = levels.rbegin(); level != levels.rend(); ++level)
    name += (level == levels.rbegin() ? "" : ":") + tags[*level].name;
  return name;
}

PathId HeapProfile::path(PathId caller, FunctionId function, const std::string& file,
                         std::uint32_t line) {
  const std::uint32_t file_id = intern(file_index_, file, files, file);
  return intern(path_index_, {caller, function, file_id, line}, paths,
                {caller, function, file_id, line});
}

std::uint32_t HeapProfile::tag(std::uint32_t parent, const std::string& name) {
  std::size_t start = 0;
  for (std::size_t at = 1; at <= name.size(); ++at) {
    if (!format::parts_levels({name.data(), name.size()}, at) && at < name.size()) continue;
    const std::string part = name.substr(start, at - start);
    parent = intern(tag_index_, {parent, part}, tags, {part, parent});
    start = at + 1;
  }
  return parent;
}

std::uint32_t HeapProfile::heap(const std::string& name) {
  return intern(heap_index_, name, heaps, {name});
}

}  // namespace ticktree::callgraph
