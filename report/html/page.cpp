#include "report/html/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/answers/comparison.h"
#include "callgraph/model/sorting.h"
#include "report/exports/gzip.h"
#include "report/html/data.h"
#include "report/html/encoding.h"
#include "report/html/explanations.h"
#include "report/html/page_template.h"
#include "report/html/timeline_json.h"

namespace ticktree::report {
namespace {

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

std::string data_element(const std::string& id, const nlohmann::json& json) {
  return fmt::format("<script type=\"application/octet-stream\" id=\"{}\">{}</script>\n", id,
                     base64(gzip(page_text(json))));
}

}  // namespace

void write_html(callgraph::Recording& recording, const callgraph::Query& query,
                const ViewOptions& options, std::ostream& out, const callgraph::Profile* before) {
  callgraph::Profiles profiles = callgraph::build_trees(recording, query, true);
  callgraph::Profile& profile = profiles.merged;
  require_sort_key(profile, options.sort);
  if (before) callgraph::mark_paths_before(*before, *recording.functions, profile);
  PageData data(recording, query, options, profiles);
  std::optional<ThinnedTimeline> timeline;
  if (recording.has_timeline()) timeline = thin_timeline(recording, query, profiles, data.trees);
  if (!options.omits_source) data.code = disassemble_heaviest(profile);
  const nlohmann::json report = report_json(data);

  const std::string_view page = page_template();
  const std::size_t mark = page.find(kDataMark);
  out << page.substr(0, mark) << data_element("report-data", report);
  if (timeline) {
    out << data_element("timeline-data", timeline_json(*timeline, profile.has_allocations));
    nlohmann::json charts = {{"series", nlohmann::json::object()}};
    for (const auto& [function, series] : timeline->series)
      charts["series"][std::to_string(function)] = series_json(series);
    charts["explained"] = explain_outliers({recording, query, profile, options}, profiles.threads,
                                           report["outliers"], timeline->series);
    out << data_element("chart-data", charts);
  }
  out << page.substr(mark + kDataMark.size());
}

std::string served_page() {
  constexpr std::string_view kPolicy = "default-src 'none';";
  std::string page(page_template());
  page.replace(page.find(kDataMark), kDataMark.size(), "<script id=\"served\"></script>");
  return page.insert(page.find(kPolicy) + kPolicy.size(), " connect-src 'self';");
}

}  // namespace ticktree::report
