// The payload of kTotals: a TreeBuilder, saved after some chunks of its stream. A reader goes on
// from it with the chunks that follow. All fields are those of fields.h:
//
//   TotalsHeader
//   time, repaired frames
//   nodes:      count, then {index - parent, key * 2 + is_note, calls, untimed, self, overhead,
//               allocations, bytes}; a value or marker goes on with {count, min, max, last (each
//               as type, bits), time, sum's bits}
//   durations:  count, then {key, min, max, sum, {bucket + 1, count}..., 0}
//   sites:      count, then {site, calls, time}
//   frames:     count, then {site, corrected age, ticks at entry or 0}, outermost first
//   counted:    count, then {site, calls}
//   samples:    processor time, preempted time, count, then {the fields of SampleTotals}
//
// Version 1 lacks the last two lists.
#pragma once

#include "trace/format/tree_builder.h"

namespace ticktree::format {

struct TotalsHeader {
  uint32_t first_sequence;  // Covers the chunks from this one up to the ChunkHeader's sequence.
  uint64_t first_ticks;
  uint32_t thread_id;
  uint32_t earlier_threads;
  Text thread_name;
  uint64_t gaps;
  Decoder decoder;

  template <typename Writer>
  void save(Writer& out) const {
    out.numbers(first_sequence, first_ticks, thread_id, earlier_threads);
    out.text(thread_name);
    out.numbers(gaps, decoder.now, decoder.floor, decoder.hidden, decoder.faults);
  }

  // The decoder's depth is that of the builder, once it has absorbed what follows.
  static TotalsHeader read(FieldReader& in) {
    TotalsHeader header = {in.number32(), in.number(), in.number32(),
                           in.number32(), in.text(),   in.number()};
    header.decoder = {in.number(), 0, in.number32(), in.number(), in.number()};
    return header;
  }
};

template <typename Host>
template <typename Writer>
void TreeBuilder<Host>::save(Writer& out) const {
  out.numbers(now_, repaired_, nodes_.size());
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    const TreeNode& node = nodes_[i];
    out.numbers(i - node.parent, node.key * 2 + node.is_note, node.calls, node.untimed, node.self,
                node.overhead, node.allocations, node.allocated_bytes);
    if (!node.is_note) continue;
    const ValueTotals& value = value_of(node);
    out.numbers(value.count, value.min.type, value.min.bits, value.max.type, value.max.bits,
                value.last.type, value.last.bits, value.last_time, bits_of_double(value.sum));
  }

  out.number(durations_.rows().size() - 1);
  for (size_t i = 1; i < durations_.rows().size(); ++i) {
    const auto& row = durations_.rows()[i];
    out.numbers(row.key, row.min, row.max, row.sum);
    durations_.for_each_bucket(
        row, [&](uint32_t bucket, uint64_t count) { out.numbers(bucket + 1, count); });
    out.number(0);
  }

  // The open calls count up to now. Their exits will overwrite this.
  for (uint32_t i = depth_; i--;)
    sites_[frames_[i].site].time = frames_[i].site_time + (clock_.now - frames_[i].entered);
  out.number(used_sites_.size());
  for (const uint32_t id : used_sites_) {
    const SiteTotals& site = sites_[id];
    out.numbers(id, site.calls, zigzag(static_cast<int64_t>(site.time)));
  }

  out.number(depth_);
  for (uint32_t i = 0; i < depth_; ++i) {
    const TreeFrame& frame = frames_[i];
    const uint32_t node = node_index(i + 1 < depth_ ? frames_[i + 1].caller : node_);
    out.numbers(frame.site ? frame.site : nodes_[node].key,
                zigzag(static_cast<int64_t>(clock_.now - frame.entered)), frame.entered_ticks);
  }

  size_t counted = 0;
  for (const uint32_t id : used_sites_) counted += sites_[id].counted != 0;
  out.number(counted);
  for (const uint32_t id : used_sites_) {
    if (sites_[id].counted) out.numbers(id, sites_[id].counted);
  }

  out.numbers(samples_.cpu_ns, samples_.preempted_ns, samples_.rows().size());
  for (const SampleTotals& row : samples_.rows())
    out.numbers(row.node, row.stack, row.place, row.count, row.ns, row.squared_us, row.events);
}

template <typename Host>
bool TreeBuilder<Host>::absorb_nodes(FieldReader& in, uint32_t site_count,
                                     Array<uint32_t, Host>& ours) {
  const size_t count = in.count();
  if (!ours.grow_to(count)) return false;
  for (size_t i = 0; i < count && in.ok(); ++i) {
    const uint64_t back = in.number();
    const uint64_t tagged_key = in.number();
    const uint64_t key = tagged_key / 2;
    const bool is_note = tagged_key & 1;
    if (i && (back == 0 || back > i || key < kFirstSite || nodes_[ours[i - back]].is_note)) {
      in.fail();
      break;
    }
    if (i)
      ours[i] = child(ours[i - back], key < site_count ? static_cast<uint32_t>(key) : kUnknownSite,
                      is_note);
    TreeNode& node = nodes_[ours[i]];
    node.calls += in.number();
    node.untimed += in.number();
    node.self += in.number();
    node.overhead += in.number();
    node.allocations += in.number();
    node.allocated_bytes += in.number();
    if (!is_note) continue;
    const auto number = [&in] {
      return Number{static_cast<NumberType>(in.number() % 3), in.number()};
    };
    add_value(ours[i], {in.number(), number(), number(), number(), in.number(),
                        double_from_bits(in.number())});
  }
  return in.ok();
}

template <typename Host>
bool TreeBuilder<Host>::absorb(FieldReader& in, uint32_t site_count) {
  jump_to(in.number());
  repaired_ += in.number();
  Array<uint32_t, Host> ours;
  const bool is_whole = prepare(site_count, 0) && absorb_nodes(in, site_count, ours) &&
                        absorb_rest(in, site_count, ours);
  ours.release();
  return is_whole;
}

template <typename Host>
bool TreeBuilder<Host>::absorb_rest(FieldReader& in, uint32_t site_count,
                                    const Array<uint32_t, Host>& ours) {
  const auto site_id = [&] { return known_site(in.number(), site_count); };
  for (size_t rows = in.count(); rows; --rows) {
    const uint32_t row = durations_of(site_id());
    const uint64_t min = in.number();
    const uint64_t max = in.number();
    durations_.widen(row, min, max, in.number());
    while (const uint64_t bucket = in.number())
      durations_.add_to_bucket(row, static_cast<uint32_t>((bucket - 1) % kBuckets), in.number());
  }

  for (size_t sites = in.count(); sites; --sites) {
    const uint32_t id = site_id();
    use_site(id);
    sites_[id].calls += in.number();
    sites_[id].time += static_cast<uint64_t>(unzigzag(in.number()));
  }

  const size_t frames = in.count();
  if (frames > kMaxDepth || !prepare(site_count, frames)) return false;
  for (size_t i = 0; i < frames; ++i) {
    const uint32_t id = site_id();
    const auto age = static_cast<uint64_t>(unzigzag(in.number()));
    Run(*this).push(id, age, in.number());
  }
  if (!in.left()) return in.ok() && !failed_;

  for (size_t sites = in.count(); sites; --sites) on(event::Counted{site_id(), in.number()});
  samples_.cpu_ns += in.number();
  samples_.preempted_ns += in.number();
  for (size_t rows = in.count(); rows; --rows) {
    const uint64_t node = in.number();
    const SampleTotals row = {node < ours.size() ? ours[static_cast<size_t>(node)] : 0,
                              in.number32(),
                              in.number32(),
                              in.number(),
                              in.number(),
                              in.number(),
                              in.number()};
    failed_ |= !samples_.add(row, max_nodes_);
  }
  return in.ok() && !failed_;
}

}  // namespace ticktree::format
