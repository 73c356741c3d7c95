// Reads a PDB by running LLVM's tools, so that nothing else pays for linking or loading LLVM.

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "symbolizer/names/names.h"
#include "symbolizer/names/paths.h"
#include "symbolizer/objects/cursor.h"
#include "symbolizer/objects/tool.h"
#include "symbolizer/pdb/reader.h"

namespace ticktree::symbolizer {
namespace {

namespace fs = std::filesystem;

std::string_view after(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  return at == std::string_view::npos ? "" : line.substr(at + key.size());
}

std::uint32_t number_after(std::string_view line, std::string_view key) {
  const std::string_view digits = after(line, key);
  std::uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

std::string guid_text(std::string_view build_id) {
  Cursor in(build_id);
  const std::uint32_t first = in.u32();
  const std::uint16_t second = in.u16();
  std::string text = fmt::format("{:08X}-{:04X}-{:04X}", first, second, in.u16());
  for (int i = 0; i < 8; ++i) text += fmt::format("{}{:02X}", i == 0 || i == 2 ? "-" : "", in.u8());
  return text;
}

class LlvmLines final : public DebugInfo {
 public:
  // llvm-symbolizer cannot be told which PDB to use, but it looks beside the module first.
  LlvmLines(const Image& image, const std::string& pdb) {
    std::error_code error;
    std::string folder = (fs::temp_directory_path(error) / "ticktree-pdb-XXXXXX").string();
    if (mkdtemp(folder.data()) == nullptr) return;
    fs::create_symlink(real_path(image.path), folder + "/module", error);
    fs::create_symlink(pdb, folder + "/" + file_name(image.pdb_path), error);
    tool_ = std::make_unique<Tool>(std::vector<std::string>{"llvm-symbolizer", "--relative-address",
                                                            "--verbose", "--no-demangle",
                                                            "--obj=" + folder + "/module"});
    works_ = !ask(0).empty();  // Once it has answered, it has both files open.
    fs::remove_all(folder, error);
  }

  bool works() const { return works_; }

  Definition definition_at(std::uint64_t function_start) override {
    const std::vector<InlineFrame> frames = ask(function_start);
    return frames.empty() ? Definition() : Definition{frames.back().at};
  }

  std::vector<InlineFrame> frames_at(std::uint64_t address) override { return ask(address); }

 private:
  std::vector<InlineFrame> ask(std::uint64_t address) {
    tool_->write(fmt::format("{:#x}\n", address));
    std::vector<InlineFrame> frames;
    // A frame is a name, which may be blank, and indented fields. A blank line follows the last.
    for (std::string line; tool_->read_line(line) && (frames.empty() || !line.empty());) {
      if (!line.starts_with("  ") || frames.empty()) {
        frames.push_back({demangle(line).name});
      } else if (line.starts_with("  Filename: ") && !line.ends_with("??")) {
        frames.back().at.file = after(line, ": ");
      } else if (line.starts_with("  Line: ")) {
        frames.back().at.line = number_after(line, ": ");
      }
    }
    return frames;
  }

  std::unique_ptr<Tool> tool_;
  bool works_ = false;
};

PdbContents::Status check_identity(const Image& image, const std::string& path) {
  Tool dump({"llvm-pdbutil", "pdb2yaml", "-pdb-stream", "-dbi-stream", path});
  if (!dump.started()) return PdbContents::Status::kNoReader;
  std::string guid;
  std::uint32_t age = 0;
  // The image records the DBI stream's age. The PDB's own age rises with any later edit.
  bool is_in_dbi = false;
  for (std::string line; dump.read_line(line);) {
    if (!line.starts_with(' ')) is_in_dbi = line.starts_with("DbiStream:");
    if (line.starts_with("  Guid: ")) guid = after(line, "{").substr(0, 36);
    if (is_in_dbi && line.starts_with("  Age: ")) {
      std::erase(line, ' ');
      age = number_after(line, ":");
    }
  }
  if (guid.empty()) return PdbContents::Status::kUnreadable;
  // An incremental link keeps the GUID and raises the age.
  const bool same = guid == guid_text(image.build_id) && age == Cursor(image.build_id, 16).u32();
  return same ? PdbContents::Status::kRead : PdbContents::Status::kOtherBuild;
}

}  // namespace

PdbContents read_pdb(const Image& image, const std::string& path) {
  PdbContents contents{check_identity(image, path)};
  if (contents.status != PdbContents::Status::kRead) return contents;
  //   96 | S_GPROC32 [size = 52] `ns::Cache::lookup`
  //        parent = 0, end = 292, addr = 0001:0000, code size = 12
  Tool dump({"llvm-pdbutil", "dump", "--publics", "--symbols", path});
  for (std::string line, fields; dump.read_line(line);) {
    const std::string_view record = after(line, "| S_");
    const bool is_public = record.starts_with("PUB32 ");
    if (!is_public && !record.starts_with("GPROC32") && !record.starts_with("LPROC32")) continue;
    const std::string_view name = after(record, "`");
    if (name.empty() || !dump.read_line(fields)) continue;
    const std::size_t section = number_after(fields, "addr = ");
    if (section == 0 || section > image.sections.size()) continue;
    (is_public ? contents.publics : contents.procedures)
        .push_back({image.sections[section - 1].address + number_after(after(fields, "addr"), ":"),
                    number_after(fields, "code size = "),
                    std::string(name.substr(0, name.size() - 1)), record.starts_with('L')});
  }
  auto lines = std::make_unique<LlvmLines>(image, path);
  if (!lines->works()) return {PdbContents::Status::kNoReader};
  contents.lines = std::move(lines);
  return contents;
}

void undecorate(std::vector<PdbSymbol>& symbols) {
  constexpr std::size_t kBatchBytes = 100'000;  // Well within any limit on a command line.
  for (auto next = symbols.begin(); next != symbols.end();) {
    std::vector<std::string> command{"llvm-undname"};
    std::vector<std::string*> batch;
    for (std::size_t bytes = 0; next != symbols.end() && bytes < kBatchBytes; ++next) {
      if (!next->name.starts_with('?')) continue;
      bytes += next->name.size();
      command.push_back(next->name);
      batch.push_back(&next->name);
    }
    if (batch.empty()) return;
    // It repeats each name, then prints its meaning if it has one, then a blank line.
    Tool tool(std::move(command));
    std::string line;
    for (std::string* name : batch) {
      while (tool.read_line(line) && !line.empty()) *name = line;
    }
  }
}

}  // namespace ticktree::symbolizer
