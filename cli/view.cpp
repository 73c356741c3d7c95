#include <algorithm>
#include <iostream>

#include "cli/common/console.h"
#include "cli/common/reading.h"
#include "platform/process.h"
#include "recorder/launch/raw_folder.h"
#include "recorder/launch/traces.h"
#include "trace/error.h"
#include "viewer/server.h"

namespace ticktree::cli {
namespace {

// A run's raw folder gives way to its trace when the run ends.
std::string as_it_is_now(std::filesystem::path path) {
  if (!path.has_filename()) path = path.parent_path();
  std::error_code error;
  if (path.extension() == recorder::RawFolder::kExtension && !std::filesystem::exists(path, error))
    path.replace_extension();
  return path.string();
}

class View : public Command {
 public:
  View()
      : Command("view", "Explore a trace in the browser, down to any single call",
                "  ticktree view\n"
                "  ticktree view --no-open --port 8080 server.ticks") {}

  void declare(Options& options) override {
    options.flag("--no-open", stays_closed_, "Only print the address");
    options.count("--port", port_, "Listen on this port of 127.0.0.1; by default any free one");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    if (port_ > UINT16_MAX) throw Error("--port takes a number up to 65535.", Error::kWrongUsage);
    viewer::Server server(static_cast<std::uint16_t>(port_));
    const std::vector<std::filesystem::path> files = recorder::find_traces(reader_.traces, tell);
    viewer::Session session([&] {
      std::vector<std::string> paths(files.size());
      std::ranges::transform(files, paths.begin(), as_it_is_now);
      Reading reading = reader_.open(paths);
      report::ViewOptions options = reader_.view({}, reading);
      return viewer::TraceSource{std::move(reading.recording), std::move(reading.query),
                                 std::move(options)};
    });
    std::cout << server.address() << '\n' << std::flush;
    tell("serving the page at that address. Ctrl-C stops it.");
    if (!stays_closed_) platform::open_in_browser(server.address());
    server.serve(session);
    return 0;
  }

 private:
  ReaderOptions reader_;
  std::size_t port_ = 0;
  bool stays_closed_ = false;
};

}  // namespace

std::unique_ptr<Command> make_view() { return std::make_unique<View>(); }

}  // namespace ticktree::cli
