#include "trace/journal.h"

#include <cstring>

#include "trace/format/events.h"
#include "trace/format/fields.h"

namespace ticktree::trace {
namespace {

using format::FieldReader;
using format::RecordHeader;
using format::RecordType;

constexpr std::uint32_t kMostModules = 1U << 18;
constexpr std::size_t kMostBytes = std::size_t{1} << 30;

std::string read_string(FieldReader& in) {
  const format::Text text = in.text();
  return {text.data, text.size};
}

bool read_module(FieldReader& in, Journal& journal) {
  const std::uint32_t id = in.number32();
  if (id == 0 || id >= kMostModules) return false;
  if (id >= journal.modules.size()) journal.modules.resize(id + 1);
  Module& module = journal.modules[id];
  module.bias = in.number();
  module.file_size = in.number();
  module.modified_ns = static_cast<std::int64_t>(in.number());
  module.path = read_string(in);
  module.build_id = read_string(in);
  return true;
}

bool read_site(FieldReader& in, Journal& journal) {
  const std::uint32_t id = in.number32();
  Site site;
  site.kind = static_cast<format::SiteKind>(in.number());
  site.first = in.number32();
  if (id < format::kFirstRealSite || id >= format::kSiteLimit || site.first > id ||
      site.first < format::kFirstRealSite)
    return false;
  for (format::CodeAddress* address : {&site.function, &site.hook, &site.caller})
    *address = {in.number32(), in.number()};
  site.name = read_string(in);
  site.host = in.number32();
  site.is_indirect = in.number();
  site.via = in.number32();
  if (site.host >= id || site.via >= id || site.kind == format::SiteKind::kPlace) return false;
  site.is_defined = true;
  if (id >= journal.sites.size()) journal.sites.resize(id + 1);
  journal.sites[id] = std::move(site);
  return true;
}

bool read_parent(FieldReader& in, Journal& journal) {
  const std::uint32_t id = in.number32();
  const std::uint32_t parent = in.number32();
  if (id < journal.sites.size() && parent < journal.sites.size()) journal.sites[id].parent = parent;
  return true;
}

// As a frame of an allocation's stack is: its `hook` lies just after it.
bool read_place(FieldReader& in, std::vector<Site>& places) {
  const std::uint32_t id = in.number32();
  if (id < format::kFirstPlace || id >= format::kSampleIdLimit) return false;
  if (id >= places.size()) places.resize(id + 1);
  Site& site = places[id];
  site.kind = format::SiteKind::kPlace;
  site.hook = {in.number32(), in.number() + 1};
  const std::uint64_t function = in.number();
  site.function = {site.hook.module, function ? function : site.hook.address - 1};
  return site.is_defined = true;
}

bool read_stack(FieldReader& in, Journal& journal) {
  const std::uint32_t id = in.number32();
  const SampledStack stack = {in.number32(), in.number32()};
  if (id < format::kFirstStack || id >= format::kSampleIdLimit || stack.outer >= id) return false;
  if (id >= journal.stacks.size()) journal.stacks.resize(id + 1);
  journal.stacks[id] = stack;
  return true;
}

// Places in one function share a first site, as a function's own sites do.
void append_places(std::vector<Site> places, Journal& journal) {
  journal.first_place_site = static_cast<std::uint32_t>(journal.sites.size());
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> firsts;
  for (Site& place : places) {
    const auto id = static_cast<std::uint32_t>(journal.sites.size());
    if (place.is_defined)
      place.first =
          firsts.try_emplace({place.function.module, place.function.address}, id).first->second;
    journal.sites.push_back(std::move(place));
  }
}

bool read_record(FieldReader in, Journal& journal, std::vector<Site>& places) {
  switch (static_cast<RecordType>(in.number())) {
    case RecordType::kProperty: {
      const std::string name = read_string(in);
      journal.properties[name] = read_string(in);
      return true;
    }
    case RecordType::kModule:
      return read_module(in, journal);
    case RecordType::kSite:
      return read_site(in, journal);
    case RecordType::kParent:
      return read_parent(in, journal);
    case RecordType::kPlace:
      return read_place(in, places);
    case RecordType::kStack:
      return read_stack(in, journal);
    case RecordType::kLayout: {
      const std::uint32_t id = in.number32();
      journal.layouts[id] = decode_layout(read_string(in));
      return true;
    }
  }
  return true;
}

// Returns whether all of it was intact. After a bad record, it looks for the next good one.
bool read_chunk(const Bytes& bytes, bool is_live, Journal& journal, std::vector<Site>& places) {
  constexpr int kMostMisses = 4096;
  int misses = 0;
  for (std::size_t at = 0; at + sizeof(RecordHeader) <= bytes.size() && misses < kMostMisses;) {
    const auto header = format::load_unaligned<RecordHeader>(&bytes[at]);
    if (!header.size && !misses && is_live) break;
    const std::uint8_t* fields = bytes.data() + at + sizeof header;
    const std::size_t extent = format::record_extent(header.size);
    if (!header.size || header.size > format::kSegmentBytes || extent > bytes.size() - at ||
        static_cast<std::uint32_t>(format::checksum(fields, header.size)) != header.checksum ||
        !read_record({fields, header.size}, journal, places)) {
      misses += header.size || !misses;
      at += 4;
      continue;
    }
    journal.records.insert(journal.records.end(), &bytes[at], &bytes[at] + extent);
    at += extent;
  }
  return !misses;
}

Journal empty_journal() {
  Journal journal;
  journal.modules.resize(1);
  journal.sites.resize(format::kFirstRealSite);
  return journal;
}

void complete(std::vector<Site> places, Journal& journal) {
  append_places(std::move(places), journal);
  for (std::uint32_t id = 0; id < journal.sites.size(); ++id) {
    Site& site = journal.sites[id];
    if (!site.is_defined) site = {{.first = id}};
    if (!journal.sites[site.first].is_defined || journal.sites[site.first].kind != site.kind)
      site.first = id;
    for (format::CodeAddress* address : {&site.function, &site.hook, &site.caller}) {
      if (address->module >= journal.modules.size()) address->module = 0;
    }
  }
}

}  // namespace

std::uint32_t Journal::site_of_place(std::uint32_t place) const {
  const std::size_t site = std::size_t{first_place_site} + place;
  return site < sites.size() && sites[site].is_defined ? static_cast<std::uint32_t>(site) : 0;
}

bool Journal::has_only_samples() const {
  return property("sampled") == "from the start" && first_place_site <= format::kFirstRealSite;
}

bool Journal::holds_data() const {
  return (!layouts.empty() || properties.contains("texts")) && !properties.contains("no_data");
}

std::string Journal::property(const std::string& name) const {
  const auto found = properties.find(name);
  return found == properties.end() ? std::string() : found->second;
}

void Journal::add_property(const std::string& name, const std::string& value) {
  properties[name] = value;
  Bytes fields;
  format::FieldWriter out([&fields](std::uint8_t byte) { fields.push_back(byte); });
  out.numbers(RecordType::kProperty);
  out.text({name.data(), name.size()});
  out.text({value.data(), value.size()});
  append_record(records, fields);
}

void append_record(Bytes& records, const Bytes& fields) {
  const RecordHeader header = {
      static_cast<std::uint32_t>(fields.size()),
      static_cast<std::uint32_t>(format::checksum(fields.data(), fields.size()))};
  const std::size_t start = records.size();
  records.resize(start + format::record_extent(fields.size()));
  std::memcpy(&records[start], &header, sizeof header);
  std::memcpy(&records[start + sizeof header], fields.data(), fields.size());
}

Journal read_journal(const Process& process, Diagnostics& diagnostics) {
  Journal journal = empty_journal();
  ChunkReader reader(process.path);
  std::vector<Site> places;
  std::size_t total = 0;
  for (const Chunk& chunk : process.journal) {
    total += chunk.header.plain_size;
    const Bytes* bytes = total <= kMostBytes ? reader.read(chunk) : nullptr;
    if (!bytes || !read_chunk(*bytes, chunk.header.flags & format::kLive, journal, places))
      diagnostics.add(Diagnostic::kDamagedChunks);
  }
  complete(std::move(places), journal);
  return journal;
}

Journal journal_of(const Bytes& records) {
  Journal journal = empty_journal();
  std::vector<Site> places;
  read_chunk(records, false, journal, places);
  complete(std::move(places), journal);
  return journal;
}

}  // namespace ticktree::trace
