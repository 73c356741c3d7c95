#include "test/fuzz/parsers.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/answers/budgets.h"
#include "callgraph/outline/outliner.h"
#include "callgraph/replay/moments.h"
#include "callgraph/replay/payloads.h"
#include "recorder/arguments/calling_convention.h"
#include "recorder/arguments/items.h"
#include "recorder/options/recording_options.h"
#include "report/style/value_text.h"
#include "report/text/slowest.h"
#include "trace/marker_index.h"
#include "trace/planes.h"
#include "viewer/guard.h"
#include "viewer/session.h"

namespace ticktree::test {
namespace {

using callgraph::Value;

// Each of its parts, of which there are at least `least`.
std::vector<std::string> parts_of(const std::string& text, char separator, std::size_t least = 0) {
  std::vector<std::string> parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  parts.resize(std::max(parts.size(), least));
  return parts;
}

trace::Bytes bytes_of(const std::string& text) { return {text.begin(), text.end()}; }

// It has arguments, texts, values and markers, and is quick to replay.
callgraph::Recording open_example() { return open_recording(TICKTREE_FUZZ_EXAMPLE); }

void parse_rules(const std::string& text) {
  callgraph::Rules rules;
  rules.parse(text, "fuzz");
  rules.collection_of(
      {.name = "a::b<c>::operator()", .signature = "a::b<c>::operator()(int) const"});
}

void parse_budgets(const std::string& text) {
  for (const callgraph::ConfigLine& line : callgraph::config_lines(text, "fuzz"))
    callgraph::parse_budget(line);
}

// As for a library's function.
void parse_arguments(const std::string& text) {
  const recorder::ArgumentRequest request(text);
  if (!request.is_typed()) return;
  const symbolizer::Prototype prototype = recorder::prototype_of(request);
  const std::vector<recorder::Place> places = recorder::places_by_convention(prototype);
  recorder::argument_items(request, prototype, places);
  recorder::result_items(request, *prototype.result, recorder::place_of_result(*prototype.result));
  recorder::handle_items(request, places);
}

// A line for each option: its name, a space and its value.
void parse_options(const std::string& text) {
  recorder::RecordingOptions options;
  for (const std::string& line : parts_of(text, '\n')) {
    for (const format::RecordingOption& option : format::kRecordingOptions) {
      const std::string start = std::string(option.name) + " ";
      if (option.kind != format::RecordingOption::kRule && line.starts_with(start))
        options.set(option, line.substr(start.size()));
    }
  }
  options.complete([](const std::string& /*note*/) {});
  options.variables();
}

void parse_condition(const std::string& text) {
  const callgraph::Condition condition(text);
  for (int type = 0; type <= static_cast<int>(Value::Type::kText); ++type) {
    for (const std::uint64_t bits : {0ULL, 1ULL << 63, ~0ULL, 0x7FF0ULL << 48})
      condition.holds({static_cast<Value::Type>(type), bits, "user:7", bits == 0});
  }
}

// Lines for --slowest, --by, --over and each --where.
void ask_for_calls(const std::string& text) {
  const std::vector<std::string> lines = parts_of(text, '\n', 3);
  callgraph::Recording recording = open_example();
  const callgraph::Query query;
  const callgraph::Profile profile = callgraph::build_profile(recording, query);
  const report::ViewOptions options = {.limit = 10};
  const report::Job job = {recording, query, profile, options};
  const report::SlowCalls slow(job, {lines[0],
                                     1,
                                     {lines.begin() + 3, lines.end()},
                                     lines[1],
                                     callgraph::parse_duration(lines[2])});
  std::ostringstream out;
  lines[1].empty() ? report::write_slowest(job, slow, out)
                   : report::write_call_groups(job, slow, out);
}

// Lines for --from and --to.
void parse_moments(const std::string& text) {
  const std::vector<std::string> lines = parts_of(text, '\n', 2);
  callgraph::Recording recording = open_example();
  callgraph::Query query;
  query.from_ns = callgraph::find_moment(recording, lines[0], 0);
  if (!lines[1].empty()) query.to_ns = callgraph::find_moment(recording, lines[1], *query.from_ns);
  callgraph::build_profile(recording, query);
}

// A question and its NAME=VALUE parameters, a line each. No port is opened.
void ask_the_viewer(const std::string& text) {
  static viewer::Session session([] { return viewer::TraceSource{open_example()}; });
  const std::vector<std::string> lines = parts_of(text, '\n', 1);
  std::multimap<std::string, std::string> parameters;
  for (const std::string& line : lines) {
    if (const std::size_t equals = line.find('='); equals != std::string::npos)
      parameters.emplace(line.substr(0, equals), line.substr(equals + 1));
  }
  try {
    session.answer(lines[0], viewer::Parameters(parameters));
  } catch (const viewer::Superseded&) {
    // The version that it asks for is not there.
  }
}

// Lines for the method, path, host, origin and site. Without the token nothing may pass.
void check_request(const std::string& text) {
  static const viewer::Guard guard(8080);
  const std::vector<std::string> lines = parts_of(text, '\n', 5);
  if (!guard.check({lines[0], lines[1], lines[2], lines[3], lines[4]})) std::abort();
}

void parse_outlines(const std::string& text) {
  const auto outlines = trace::decode_outlines(bytes_of(text));
  if (!outlines) return;
  callgraph::Outliner outliner({.most_calls = 4});
  for (const trace::Outline& outline : *outlines) outliner.add(outline);
  outliner.finish(true);
}

void parse_marker_index(const std::string& text) {
  trace::decode_marker_index(bytes_of(text), format::kFirstRealSite + 10);
}

// The layout's size in a byte, the layout, and the payload's words.
void parse_payload(const std::string& text) {
  format::FieldReader in(text.data(), text.size());
  const format::Text layout = in.text();
  trace::Journal journal;
  for (std::uint32_t id = 0; id < 4; ++id)
    journal.layouts[id] = trace::decode_layout({layout.data, layout.size});
  std::vector<format::Word> words(in.left() / sizeof(format::Word));
  std::copy_n(text.end() - static_cast<std::ptrdiff_t>(in.left()), words.size() * sizeof words[0],
              reinterpret_cast<char*>(words.data()));
  for (format::Word& word : words) word |= format::kFieldTag;

  callgraph::FunctionTable names;
  callgraph::PayloadDecoder decoder;
  decoder.add_layouts(journal, names);
  callgraph::NamedValues values;
  decoder.decode({words.data(), words.data() + words.size()}, values);
  report::values_text(names, values, text.size() % 100);
}

// Any bytes as the four planes, and as words that must come back from them.
void join_planes(const std::string& text) {
  trace::Planes planes;
  const std::vector<std::string> parts = parts_of(text, '\n', planes.size());
  std::transform(parts.begin(), parts.begin() + std::ssize(planes), planes.begin(), bytes_of);
  trace::Bytes words(planes[trace::kSymbols].size() * sizeof(format::Word));
  trace::join(planes, words.data());
  trace::join_hashed(planes, words.data());

  const std::size_t count = text.size() / sizeof(format::Word);
  const trace::Bytes given = bytes_of(text.substr(0, count * sizeof(format::Word)));
  const auto sizes = trace::split(given.data(), count, planes);
  for (std::size_t i = 0; i < sizes.size(); ++i) planes[i].resize(sizes[i]);
  words.resize(given.size());
  if (!trace::join(planes, words.data()) || words != given) std::abort();
}

}  // namespace

callgraph::Recording open_recording(const std::string& path) {
  return {
      {path},
      [](const trace::Process&, const trace::Journal&, std::optional<trace::SymbolTable> embedded) {
        return std::move(embedded).value_or(trace::SymbolTable());
      }};
}

void feed_a_parser(const std::string& input) {
  static const std::map<std::string, void (*)(const std::string&)> parsers = {
      {"args", parse_arguments},  {"options", parse_options},   {"where", parse_condition},
      {"calls", ask_for_calls},   {"moments", parse_moments},   {"view", ask_the_viewer},
      {"guard", check_request},   {"outlines", parse_outlines}, {"markers", parse_marker_index},
      {"payload", parse_payload}, {"planes", join_planes}};
  const std::string name = input.substr(0, input.find('\n'));
  const auto parser = parsers.find(name);
  if (parser != parsers.end() && name != input)
    return parser->second(input.substr(name.size() + 1));
  input.size() % 2 ? parse_budgets(input) : parse_rules(input);
}

}  // namespace ticktree::test
