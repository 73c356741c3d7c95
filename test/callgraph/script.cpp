#include "test/callgraph/script.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <span>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/sealing.h"
#include "trace/format/event_types.h"
#include "trace/format/fields.h"
#include "trace/os.h"

namespace ticktree::test {
namespace {

namespace fs = std::filesystem;
namespace event = format::event;
using format::Word;

constexpr std::uint64_t kOrigin = 1000000;
constexpr std::size_t kRestatedAtEachEnd = 16;  // Far fewer than the runtime restates.

void write_chunk(std::ofstream& out, format::ChunkHeader header, const void* payload,
                 std::size_t size) {
  format::finish(header, payload, static_cast<std::uint32_t>(size));
  out.write(reinterpret_cast<const char*>(&header), sizeof header);
  out.write(static_cast<const char*>(payload), static_cast<std::streamsize>(size));
  out << std::string(-size % 8, '\0');
}

void add_site(trace::Bytes& journal, std::uint32_t id, format::SiteKind kind,
              const std::string& name) {
  trace::Bytes fields;
  format::FieldWriter out([&fields](std::uint8_t byte) { fields.push_back(byte); });
  out.numbers(format::RecordType::kSite, id, kind, id, 0, id, 0, 0, 0, 0);
  out.text({name.data(), name.size()});
  trace::append_record(journal, fields);
}

// Writes words as the runtime does.
class Encoder {
 public:
  explicit Encoder(std::uint32_t number) : stream(number) {}

  // An entry or an exit.
  void add(std::uint32_t code, std::uint64_t at, const format::Fields& fields = {}) {
    if (at - last_ > format::kTimeMask) add_clock(at, 0);
    put(code, at, fields);
  }
  template <typename Event>
  void add_event(std::uint64_t at, const Event& event) {
    add(Event::kCode, at, event.encode());
  }
  void add_tally(std::uint32_t site) { words_.push_back(format::kTallyTag + site); }
  void add_clock(std::uint64_t at, std::uint64_t runtime_ticks) {
    put(format::kClock, at, event::Clock{format::clock_field(at, start_), runtime_ticks}.encode());
  }

  void end_chunk(std::ofstream& out) {
    const format::EventsHeader header = {.start_ticks = start_,
                                         .stream = stream,
                                         .sequence = sequence_,
                                         .thread_id = 6 + stream,
                                         .thread_name = "main"};
    words_.insert(words_.begin(), sizeof header / sizeof(Word), 0);
    std::memcpy(words_.data(), &header, sizeof header);
    write_chunk(out,
                {.type = format::ChunkType::kEvents, .stream = stream, .sequence = sequence_++},
                words_.data(), words_.size() * sizeof(Word));
    words_.clear();
    start_ = last_;
    for (std::size_t i = 0; i < stack.size(); ++i) {
      const auto [site, entered] = stack[i];
      if (i < kRestatedAtEachEnd || stack.size() - i <= kRestatedAtEachEnd) {
        add_event(start_, event::Restate{{site, start_ - entered + 1}});
      } else if (i == kRestatedAtEachEnd) {
        add_event(start_, event::Omitted{stack.size() - 2 * kRestatedAtEachEnd});
      }
    }
  }

  std::uint32_t stream;
  std::vector<std::pair<std::uint32_t, std::uint64_t>> stack;

 private:
  void put(std::uint32_t code, std::uint64_t at, const format::Fields& fields) {
    words_.push_back(format::event_word(code, at));
    for (const std::uint64_t field : std::span(fields.values, fields.size)) {
      std::array<Word, 3> words{};
      words_.insert(words_.end(), words.data(), format::encode_field(words.data(), field));
    }
    last_ = at;
  }

  std::vector<Word> words_;
  std::uint64_t start_ = kOrigin;
  std::uint64_t last_ = kOrigin;
  std::uint32_t sequence_ = 0;
};

format::SiteKind kind_of(const Step& step) {
  if (step.type == Step::kValue) return format::SiteKind::kValue;
  if (step.type == Step::kMarker) return format::SiteKind::kMarker;
  if (step.type == Step::kBasicBlock) return format::SiteKind::kBasicBlock;
  return std::isupper(step.name[0]) ? format::SiteKind::kRegion : format::SiteKind::kFunction;
}

}  // namespace

std::vector<Step> random_steps(std::mt19937& random, std::size_t count) {
  const std::array<std::string, 6> names = {"a", "b", "c", "d", "e", "R:x"};
  std::vector<Step> steps;
  std::uint64_t now = 0;
  for (std::size_t depth = 0; steps.size() < count || depth;) {
    now += random() % 20 ? random() % 300 : random() % 100000;
    if (depth && random() % 10 == 0) {
      steps.push_back(value("v", static_cast<std::int64_t>(random() % 100) - 50, now));
    } else if (steps.size() < count && (!depth || random() % 16 >= 4 + depth)) {
      steps.push_back(enter(names.at(random() % names.size()), now));
      ++depth;
    } else {
      steps.push_back(leave(now));
      --depth;
    }
  }
  return steps;
}

Script::Script(const std::vector<Step>& steps, std::size_t steps_per_chunk, format::HookCost cost) {
  static int made = 0;
  path = fs::temp_directory_path() /
         fmt::format("ticktree-test-{}-{}", trace::own_process_id(), made++) / "raw.ticks";
  fs::create_directories(path.parent_path());
  std::ofstream out(path, std::ios::binary);
  const format::FileHeader file = {format::kMagic, format::kVersion, 0};
  out.write(reinterpret_cast<const char*>(&file), sizeof file);
  format::ProcessHeader process = {.pid = 7,
                                   .clock = format::Clock::kOs,
                                   .started = {kOrigin, kOrigin},
                                   .started_unix_ns = 1,
                                   .hook_cost = cost};
  write_chunk(out, {.type = format::ChunkType::kProcess, .flags = format::kLive}, &process,
              sizeof process);

  trace::Bytes journal;
  if (std::ranges::count(steps, Step::kAllocate, &Step::type)) {
    trace::Journal properties;
    properties.add_property("heap", "7");
    journal = properties.records;
  }
  Encoder encoder(1);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    const auto site = static_cast<std::uint32_t>(
        format::kFirstRealSite + (std::ranges::find(names_, step.name) - names_.begin()));
    if (!step.name.empty() && site - format::kFirstRealSite == names_.size()) {
      names_.push_back(step.name);
      add_site(journal, site, kind_of(step), step.name);
    }
    const std::uint64_t at = kOrigin + step.at;
    if (step.type == Step::kEnter) encoder.add(site, at), encoder.stack.emplace_back(site, at);
    if (step.type == Step::kLeave) encoder.add(format::kExit, at), encoder.stack.pop_back();
    if (step.type == Step::kValue)
      encoder.add_event(
          at, event::Value{site, format::NumberType::kSigned, format::zigzag(step.number)});
    if (step.type == Step::kMarker) encoder.add_event(at, event::Marker{site, -1});
    if (step.type == Step::kOverhead)
      encoder.add_clock(at, static_cast<std::uint64_t>(step.number));
    const auto address = static_cast<std::uint64_t>(step.number);
    if (step.type == Step::kAllocate)
      encoder.add_event(at, event::Allocation{.size = 16, .address = address});
    if (step.type == Step::kFree) encoder.add_event(at, event::Free{.address = address});
    if (step.type == Step::kMutedCall) encoder.add_tally(site);
    if (step.type == Step::kBasicBlock) encoder.add_event(at, event::BasicBlock{site});
    if (step.type == Step::kNextThread)
      encoder.end_chunk(out), encoder = Encoder(encoder.stream + 1);
    if ((i + 1) % steps_per_chunk == 0 || i + 1 == steps.size()) encoder.end_chunk(out);
  }
  write_chunk(out, {.type = format::ChunkType::kJournal}, journal.data(), journal.size());
  process.written_size = static_cast<std::uint64_t>(out.tellp());
  out.seekp(sizeof file + sizeof(format::ChunkHeader))
      .write(reinterpret_cast<const char*>(&process), sizeof process);
}

Script::~Script() { fs::remove_all(path.parent_path()); }

callgraph::Recording Script::open(const fs::path& file) const {
  return {{file},
          [names = names_](const trace::Process&, const trace::Journal&,
                           std::optional<trace::SymbolTable> embedded) {
            if (embedded) return std::move(*embedded);
            trace::SymbolTable table = {.modules = {{}}};
            table.sites.resize(format::kFirstRealSite);
            for (const std::string& name : names) {
              table.functions.push_back({name, name});
              table.sites.push_back({static_cast<std::uint32_t>(table.functions.size())});
            }
            return table;
          }};
}

callgraph::Profile Script::profile(const callgraph::Query& query) const {
  callgraph::Recording recording = open();
  return callgraph::build_profile(recording, query);
}

fs::path Script::sealed() const {
  fs::path output = path.parent_path() / "sealed.ticks";
  callgraph::Recording recording = open();
  callgraph::seal(recording, output, {});
  return output;
}

callgraph::Query rules(const std::string& text) {
  callgraph::Query query;
  query.rules.parse(text, "test.rules");
  return query;
}

const callgraph::Row& row(const callgraph::Profile& profile, const std::string& name) {
  for (const callgraph::Row& found : profile.rows) {
    if (profile.function(found.function).name == name) return found;
  }
  throw std::runtime_error("no row for " + name);
}

std::vector<std::string> paths(const callgraph::Profile& profile) {
  std::vector<std::string> names(profile.tree.nodes.size());
  std::vector<std::string> lines;
  for (callgraph::NodeId id = 1; id < names.size(); ++id) {
    const callgraph::Node& node = profile.tree.nodes[id];
    names[id] =
        names[node.parent] + (node.parent ? "/" : "") + profile.function(node.function).name;
    lines.push_back(fmt::format("{} {} calls {} self", names[id], node.calls, node.self.time));
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace ticktree::test
