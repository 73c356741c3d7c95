#include "trace/partial_file.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "trace/os.h"

namespace ticktree::trace {
namespace {

constexpr std::array kEndingSignals = {
    SIGINT,
    SIGTERM,
#ifdef SIGHUP
    SIGHUP,
#endif
};

std::atomic<const char*> current;

// NOLINTBEGIN(bugprone-signal-handler): C's remove is unlink, and POSIX allows the rest.
void remove_and_end(int number) {
  if (const char* const path = current) std::remove(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}
// NOLINTEND(bugprone-signal-handler)

}  // namespace

PartialFile::PartialFile(const std::filesystem::path& final_path)
    : path_(fmt::format("{}.{}.partial", final_path.string(), own_process_id())) {
  current = path_.c_str();
  // The handler stays, as it does the default once there is no file. Under nohup there is none.
  for (const int number : kEndingSignals) {
    if (const auto before = std::signal(number, SIG_IGN); before != SIG_IGN)
      std::signal(number, before == SIG_DFL ? remove_and_end : before);
  }
  // `run` has set the earlier trace aside by now.
  const std::filesystem::path earlier = final_path.string() + ".old";
  std::error_code error;
  create_as_private_as(path_, std::filesystem::exists(final_path, error) ? final_path : earlier);
}

PartialFile::~PartialFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
  current = nullptr;
}

}  // namespace ticktree::trace
