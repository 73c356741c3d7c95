#include "report/html/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/answers/comparison.h"
#include "callgraph/model/sorting.h"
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

std::string data_element(const std::string& id, const std::string& json) {
  return fmt::format("<script type=\"application/octet-stream\" id=\"{}\">{}</script>\n", id,
                     base64(gzip(json)));
}

}  // namespace

void write_html(callgraph::Recording& recording, const callgraph::Query& query,
                const ViewOptions& options, std::ostream& out, const callgraph::Profile* before) {
  callgraph::Profiles profiles = callgraph::build_trees(recording, query, true);
  callgraph::Profile& profile = profiles.merged;
  require_sort_key(profile, options.sort);
  if (before) callgraph::mark_paths_before(*before, *recording.functions, profile);
  PageData data = {.profile = profile,
                   .threads = profiles.threads,
                   .trees = prune_trees(profiles.threads, *recording.functions),
                   .ends_early = query.to_ns.has_value()};
  if (recording.has_timeline())
    data.timeline = thin_timeline(recording, query, profiles, data.trees);
  if (!options.omits_source) {
    data.sources = read_sources(profile, recording.origin_unix_ns);
    data.code = disassemble_heaviest(profile);
  }

  const std::string_view page(reinterpret_cast<const char*>(kPage), sizeof kPage);
  const std::size_t mark = page.find(kDataMark);
  out << page.substr(0, mark) << data_element("report-data", report_json(data));
  if (data.timeline) out << data_element("timeline-data", timeline_json(data));
  out << page.substr(mark + kDataMark.size());
}

}  // namespace ticktree::report
