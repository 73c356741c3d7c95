#include "report/html/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgraph/aggregate/build_profile.h"
#include "report/exports/gzip.h"
#include "report/html/data.h"

namespace ticktree::report {
namespace {

// report/web/ in one piece, made by embed.cmake.
constexpr unsigned char kPage[] = {
#include "page.inc"
};
constexpr std::string_view kDataMark = "@data@";

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t group = 0;
    for (std::size_t i = 0; i < count; ++i)
      group |= std::uint32_t{static_cast<unsigned char>(bytes[at + i])} << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i)
      text += i <= count ? kDigits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

std::string block(const std::string& id, const std::string& json) {
  return fmt::format("<script type=\"application/octet-stream\" id=\"{}\">{}</script>\n", id,
                     base64(gzip(json)));
}

}  // namespace

void write_html(const Job& job, std::ostream& out) {
  callgraph::Recording& recording = job.recording;
  const callgraph::Query& query = job.query;
  const callgraph::Profile& profile = job.profile;
  PageData data = {.profile = profile,
                   .threads = callgraph::build_thread_profiles(recording, query),
                   .ends_early = query.to_ns.has_value()};
  if (recording.has_timeline())
    data.timeline = thin_timeline(recording, query, profile, data.threads);
  if (!job.options.omits_source) {
    data.sources = read_sources(profile, recording.origin_unix_ns);
    data.code = disassemble_heaviest(profile);
  }
  data.trees = prune_trees(data.threads, *recording.functions);

  const std::string_view page(reinterpret_cast<const char*>(kPage), sizeof kPage);
  const std::size_t mark = page.find(kDataMark);
  out << page.substr(0, mark) << block("report-data", report_json(data));
  if (data.timeline) out << block("timeline-data", timeline_json(data));
  out << page.substr(mark + kDataMark.size());
}

}  // namespace ticktree::report
