#include "cli/common/output_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <optional>

#include "trace/error.h"
#include "trace/partial_file.h"

namespace ticktree::cli {

namespace fs = std::filesystem;

void write_output(const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (path.empty() || path == "-") return write(std::cout);
  // A device, pipe or link is written through; renaming would replace it.
  std::error_code error;
  const fs::file_type type = fs::symlink_status(path, error).type();
  const bool is_plain = type == fs::file_type::not_found || type == fs::file_type::regular;
  std::optional<trace::PartialFile> temporary;
  if (is_plain) temporary.emplace(path);
  std::ofstream out(temporary ? temporary->path() : fs::path(path), std::ios::binary);
  if (out) {
    write(out);
    const bool has_failed = !out;
    // The errno of a failed write is long gone, so one more write asks for it again.
    errno = EIO;
    out.clear();
    if (has_failed) out.put('\n');
    out.close();
    if (has_failed) out.setstate(std::ios::failbit);
  }
  if (!out)
    throw Error(fmt::format("cannot write {}: {}. Choose another place with -o.", path,
                            std::strerror(errno)));
  if (temporary) fs::rename(temporary->path(), path);
}

}  // namespace ticktree::cli
