#include "trace/unused_sites.h"

#include <set>

#include "trace/format/events.h"
#include "trace/format/fields.h"

namespace ticktree::trace {
namespace {

using format::RecordType;
using format::SiteKind;

constexpr std::size_t kMostEventBytesPerJournalByte = 8;

// Takes every number in the events for a site, and for a place and a stack if there are samples.
// That keeps a few too many, but cannot miss one, whichever fields of whichever events name them.
class UsedSites {
 public:
  UsedSites(const Journal& journal, bool has_samples)
      : journal_(journal),
        has_samples_(has_samples),
        used_(journal.sites.size()),
        stacks_(journal.stacks.size()) {}

  void add_events(const Bytes& chunk) {
    for (std::size_t at = sizeof(format::EventsHeader); at + sizeof(format::Word) <= chunk.size();
         at += sizeof(format::Word)) {
      const auto word = format::load_unaligned<format::Word>(&chunk[at]);
      // A tally's site, a field that is a site, and the name in a heap's number are all low bits.
      add(word < format::kTallyTag ? word >> format::kTimeBits
                                   : word % (1U << format::kHeapNameBits));
    }
  }

  void add_totals(const Bytes& totals) {
    for (format::FieldReader in(totals.data(), totals.size()); in.left();) {
      const std::uint64_t number = in.number();
      add(number);
      add(number / 2);  // A node's key has a flag below it.
    }
  }

  // Readers ask whether the function that a sample or a chain of frames names has hooks. An inlined
  // one they ask for by its name, which is not known here.
  void add_hooked_functions() {
    std::set<std::pair<std::uint32_t, std::uint64_t>> named;
    bool has_inlined_hooks = false;
    for (std::uint32_t id = 0; id < used_.size(); ++id) {
      const Site& site = journal_.sites[id];
      has_inlined_hooks |=
          site.is_defined && site.kind == SiteKind::kFunction && !site.caller.address;
      if (used_[id] && (site.kind == SiteKind::kFrame || site.kind == SiteKind::kPlace))
        named.emplace(site.function.module, site.function.address);
    }
    for (const Site& site : journal_.sites) {
      if (site.is_defined && site.kind == SiteKind::kFunction &&
          (has_inlined_hooks || named.contains({site.function.module, site.function.address})))
        add_site(site.first);
    }
  }

  bool needs(RecordType type, std::uint64_t id) const {
    if (type == RecordType::kStack) return id < stacks_.size() && stacks_[id];
    if (type == RecordType::kPlace) id += journal_.first_place_site;
    const bool is_site =
        type == RecordType::kSite || type == RecordType::kParent || type == RecordType::kPlace;
    return !is_site || (id < used_.size() && used_[id]);
  }

 private:
  void add(std::uint64_t number) {
    if (number < journal_.first_place_site) add_site(number);
    if (!has_samples_ || number >= format::kSampleIdLimit) return;
    add_site(journal_.first_place_site + number);
    for (; number < stacks_.size() && !stacks_[number]; number = journal_.stacks[number].outer) {
      stacks_[number] = true;
      add_site(std::uint64_t{journal_.first_place_site} + journal_.stacks[number].place);
    }
  }

  // With the sites that it refers to.
  void add_site(std::uint64_t first) {
    for (pending_.push_back(first); !pending_.empty();) {
      const std::uint64_t id = pending_.back();
      pending_.pop_back();
      if (id >= used_.size() || used_[id]) continue;
      used_[id] = true;
      const Site& site = journal_.sites[id];
      pending_.insert(pending_.end(), {site.first, site.host, site.via, site.parent});
      if (!site.caller.module) pending_.push_back(site.caller.address);  // It may be a parent.
    }
  }

  const Journal& journal_;
  bool has_samples_;
  std::vector<bool> used_;
  std::vector<bool> stacks_;
  std::vector<std::uint64_t> pending_;
};

bool is_worth_it(const Process& process, const Journal& journal) {
  std::size_t bytes = 0;
  for (const Stream& stream : process.streams) {
    for (const Chunk& chunk : stream.events) bytes += chunk.header.plain_size;
  }
  return process.header.forked_ticks && process.symbols.empty() && !process.is_running &&
         !journal.holds_data() && bytes < kMostEventBytesPerJournalByte * journal.records.size();
}

Bytes without_unused(const Bytes& records, const UsedSites& used) {
  Bytes kept;
  for (std::size_t at = 0, extent = 0; at < records.size(); at += extent) {
    const auto header = format::load_unaligned<format::RecordHeader>(&records[at]);
    extent = format::record_extent(header.size);
    format::FieldReader in(&records[at] + sizeof header, header.size);
    if (const auto type = static_cast<RecordType>(in.number()); used.needs(type, in.number()))
      kept.insert(kept.end(), &records[at], &records[at] + extent);
  }
  return kept;
}

}  // namespace

void drop_unused_sites(const Process& process, Journal& journal) {
  if (!is_worth_it(process, journal)) return;
  UsedSites used(journal, process.header.sampled_ns || journal.properties.contains("sample_event"));
  ChunkReader reader(process.path);
  for (const Stream& stream : process.streams) {
    for (const Chunk& chunk : stream.events) {
      if (const Bytes* const bytes = reader.read(chunk)) used.add_events(*bytes);
    }
    if (const auto totals = reader.read_parts(stream.totals)) used.add_totals(*totals);
  }
  used.add_hooked_functions();
  journal = journal_of(without_unused(journal.records, used));
}

}  // namespace ticktree::trace
