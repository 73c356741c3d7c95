#include "recorder/launch/raw_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "platform/files.h"
#include "trace/error.h"
#include "trace/file.h"
#include "trace/format/attachment.h"
#include "trace/os.h"

namespace ticktree::recorder {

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
  folder.path = of(fs::absolute(trace));
  const bool is_new = fs::create_directory(folder.path, error);
  if (error) throw refuse(error.message());
  folder.lock_ = platform::try_lock_folder(folder.path, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    const std::string reason =
        fmt::format("cannot open {} ({})", of(trace).string(), error.message());
    if (is_new) fs::remove(folder.path, error);
    throw refuse(reason);
  }
  // The run that held it may have removed it just now.
  if (!folder.lock_ || !fs::exists(folder.path) || folder.is_being_written()) return std::nullopt;
  // The raw files are as private as the trace that they will replace.
  constexpr fs::perms kOthersRead = fs::perms::group_read | fs::perms::others_read;
  if (const fs::file_status old = fs::status(trace, error);
      fs::exists(old) && (old.permissions() & kOthersRead) == fs::perms::none)
    fs::permissions(folder.path, fs::perms::owner_all, error);
  return folder;
}

void RawFolder::empty(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& file : trace::raw_files_in(folder)) fs::remove(file, ignored);
  for (const char* name :
       {"usage", "rules", "plan", "hooks", "children", format::kAttachedFile, format::kAnswerFile})
    fs::remove(folder / name, ignored);
}

void RawFolder::remove(const fs::path& folder) {
  empty(folder);
  std::error_code ignored;
  fs::remove(folder, ignored);
}

fs::path RawFolder::of(const fs::path& trace) { return fs::path(trace) += kExtension; }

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

}  // namespace ticktree::recorder
