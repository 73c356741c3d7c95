#include "cli/raw_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "cli/os.h"
#include "trace/error.h"
#include "trace/file.h"
#include "trace/os.h"

namespace ticktree::cli {

namespace fs = std::filesystem;

std::optional<RawFolder> RawFolder::claim(const fs::path& trace) {
  const auto refuse = [&trace](const std::string& reason) {
    return Error(
        fmt::format("cannot write {}: {}. Choose another place with -o.", trace.string(), reason));
  };
  std::error_code error;
  if (!trace.has_filename() || (fs::exists(trace, error) && !fs::is_regular_file(trace, error)))
    throw refuse("it is not a regular file");
  trace::require_replaceable(trace);
  RawFolder folder;
  folder.trace = trace;
  folder.path = fs::absolute(trace) += kExtension;
  fs::create_directory(folder.path, error);
  if (error) throw refuse(error.message());
  folder.lock_ = os::try_lock_folder(folder.path);
  // The run that held it may have removed it just now.
  if (!folder.lock_ || !fs::exists(folder.path) || folder.is_being_written()) return std::nullopt;
  return folder;
}

void RawFolder::remove(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& file : trace::raw_files_in(folder)) fs::remove(file, ignored);
  for (const char* name : {"usage", "rules", "plan"}) fs::remove(folder / name, ignored);
  fs::remove(folder, ignored);
}

bool RawFolder::has_traces() const {
  return std::ranges::any_of(trace::raw_files_in(path), [](const fs::path& file) {
    std::error_code error;
    return fs::file_size(file, error) > sizeof(format::FileHeader) + sizeof(format::ChunkHeader) &&
           !error;
  });
}

bool RawFolder::is_being_written() const {
  return std::ranges::any_of(trace::raw_files_in(path), trace::is_in_use);
}

fs::path RawFolder::add_file(const std::string& name, const std::string& content) const {
  std::ofstream out(path / name, std::ios::binary);
  if (!out.write(content.data(), static_cast<std::streamsize>(content.size())).flush())
    throw Error(fmt::format("cannot write to {}: {}. Choose another place with -o.", path.string(),
                            std::strerror(errno)));
  return path / name;
}

}  // namespace ticktree::cli
