// Reads any bytes as a trace, through any view, or gives them to one of parsers.h. Checksums are
// made good first, or nothing would get past them.
#include <fmt/format.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/sealing.h"
#include "callgraph/replay/moments.h"
#include "report/formats.h"
#include "report/text/memory.h"
#include "report/text/slowest.h"
#include "report/text/waits.h"
#include "test/fuzz/parsers.h"
#include "trace/error.h"
#include "trace/os.h"
#include "viewer/session.h"

namespace {

using namespace ticktree;

void repair_checksums(std::string& bytes) {
  for (std::size_t at = sizeof(format::FileHeader);
       at + sizeof(format::ChunkHeader) <= bytes.size(); at += 8) {
    format::ChunkHeader header;
    std::memcpy(&header, &bytes[at], sizeof header);
    if (header.marker != format::kChunkMarker) continue;
    if (header.size <= bytes.size() - at - sizeof header)
      header.payload_checksum = format::checksum(&bytes[at + sizeof header], header.size);
    header.header_checksum = format::checksum_of(header);
    std::memcpy(&bytes[at], &header, sizeof header);
  }
}

// What the page of `ticktree view` asks. Few pixels are drawn from outlines, and many from events.
void browse(const std::string& path, bool is_coarse) {
  viewer::Session session([&path] { return viewer::TraceSource{test::open_recording(path)}; });
  const viewer::Parameters parameters({{"pixels", is_coarse ? "1" : "1000"},
                                       {"threads", "0"},
                                       {"thread", "0"},
                                       {"depth", "1"},
                                       {"func", "3"},
                                       {"least", "1000"}});
  for (const char* question : {"picture", "series", "values"}) session.answer(question, parameters);
}

// One of the views, so that a run is short.
void show(const report::Job& job, std::size_t choice, const std::string& path) {
  std::ostringstream out;
  constexpr std::size_t kViews = 12;
  switch (choice %= kViews + report::formats().size()) {
    case 0:
      return report::write_tree(job.profile, job.options, out);
    case 1:
      report::write_calls(job.recording, job.query, {}, job.options, out);
      return;
    case 2:
      report::write_last_calls(job.recording, job.query, 5, job.options, out);
      return;
    case 3:
      return report::write_memory(job.profile, {}, job.options, out);
    case 4:
      return report::write_waits(job.profile, job.options, out);
    case 5:
      return report::write_advice(job.profile, job.options, out);
    case 6:
      return report::write_spread(job.profile, job.options, out);
    case 7:
      callgraph::seal(job.recording, path + ".sealed", {.least_outlined_chunks = 0});
      return;
    case 8:
      return report::write_why(job, {job, {"handle", 1, {"steps > 1"}}}, 1, out);
    case 9:
      return report::write_call_groups(job, {job, {"handle", 1, {}, "key"}}, out);
    case 10:
    case 11:
      return browse(path, choice == 10);
    default:
      report::write_report(report::formats()[choice - kViews], job.recording, job.query,
                           job.options, out);
  }
}

void read_as_trace(const std::string& path, std::size_t choice) {
  callgraph::Query query;
  if (choice % 4 == 1) query.rules.parse("skip a*\ncollect b*", "fuzz");
  if (choice % 4 == 2) query.from_ns = 1000;
  query.replays = choice % 4 == 3;
  callgraph::Recording recording = test::open_recording(path);
  if (choice % 16 == 6) query.from_ns = callgraph::find_moment(recording, "-20us", 0);
  if (choice % 16 == 10) query.from_ns = callgraph::find_moment(recording, "round#2", 0);
  const callgraph::Profile profile = callgraph::build_profile(recording, query);
  show({recording, query, profile, {.limit = 100}}, choice / 16, path);
}

}  // namespace

// Graphviz and objdump are not what is being tested.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  return setenv("PATH", "/nonexistent", 1);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string path = (std::filesystem::temp_directory_path() /
                                   fmt::format("ticktree-fuzz.{}", trace::own_process_id()))
                                      .string();
  std::string bytes(reinterpret_cast<const char*>(data), size);
  try {
    if (!bytes.starts_with("TICKTREE")) {
      test::feed_a_parser(bytes);
      return 0;
    }
    repair_checksums(bytes);
    std::ofstream(path, std::ios::binary) << bytes;
    read_as_trace(path, format::checksum(data, size));
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  std::filesystem::remove(path);
  std::filesystem::remove(path + ".sealed");
  return 0;
}
