// Reads any bytes as a trace, through every view, and as rules. Checksums are made good first, or
// nothing would get past them.
#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "callgraph/sealing.h"
#include "report/formats.h"
#include "trace/error.h"
#include "trace/os.h"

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

void read(const std::string& path, const callgraph::Query& query) {
  callgraph::Recording recording({path}, [](const trace::Process&, const trace::Journal&,
                                            std::optional<trace::SymbolTable> embedded) {
    return std::move(embedded).value_or(trace::SymbolTable());
  });
  std::ostringstream out;
  const callgraph::Profile profile = callgraph::build_profile(recording, query);
  report::write_text_report(profile, {.limit = 20, .min_share = 1}, out);
  report::write_json({recording, query, profile, {}}, out);
  report::write_last_calls(recording, query, 5, {.limit = 100}, out);
  if (!query.has_window()) callgraph::seal(recording, path + ".sealed", {});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string path = (std::filesystem::temp_directory_path() /
                                   fmt::format("ticktree-fuzz.{}", trace::own_process_id()))
                                      .string();
  std::string bytes(reinterpret_cast<const char*>(data), size);
  try {
    callgraph::Query query;
    if (!bytes.starts_with("TICKTREE")) {
      query.rules.parse(bytes, "fuzz");
      query.rules.collection_of(
          {.name = "a::b<c>::operator()", .signature = "a::b<c>::operator()(int) const"});
      return 0;
    }
    repair_checksums(bytes);
    std::ofstream(path, std::ios::binary) << bytes;
    read(path, query);
    query.rules.parse("skip a*\ncollect b*", "fuzz");
    query.from_ns = 1000;
    read(path, query);
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  std::filesystem::remove(path);
  std::filesystem::remove(path + ".sealed");
  return 0;
}
