#include "cli/common/console.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <mutex>

#include "platform/environment.h"

namespace ticktree::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

report::Terminal describe(bool is_error) {
  const std::optional<std::size_t> width = platform::terminal_width(is_error);
  if (!width) return {};
  return {std::clamp<std::size_t>(*width, 60, 200),
          !platform::variable("NO_COLOR") && platform::variable("TERM") != "dumb"};
}

struct Bar {
  std::string title;
  std::mutex mutex;
  Clock::time_point next_draw = Clock::now() + 400ms;
  bool is_drawn = false;

  void update(std::uint64_t done, std::uint64_t total) {
    constexpr std::uint64_t kWidth = 30;
    const std::lock_guard lock(mutex);
    if (done >= total) {
      if (is_drawn) std::cerr << '\r' << std::string(title.size() + kWidth + 9, ' ') << '\r';
      is_drawn = false;
    } else if (Clock::now() >= next_draw) {
      std::cerr << fmt::format("\r{} [{:<{}}] {:3}%", title,
                               std::string(done * kWidth / total, '#'), kWidth, done * 100 / total);
      next_draw = Clock::now() + 100ms;
      is_drawn = true;
    }
  }
};

}  // namespace

report::Terminal standard_output() { return describe(false); }
report::Terminal standard_error() { return describe(true); }

callgraph::Progress progress_bar(const std::string& title) {
  if (!platform::terminal_width(true) || platform::variable("TERM") == "dumb") return {};
  auto bar = std::make_shared<Bar>();
  bar->title = title;
  return [bar](std::uint64_t done, std::uint64_t total) { bar->update(done, total); };
}

void tell(const std::string& message) {
  std::cerr << report::wrapped("ticktree: " + message, SIZE_MAX, 2) + '\n';
}

}  // namespace ticktree::cli
