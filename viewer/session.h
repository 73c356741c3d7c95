// Answers the page's questions about a trace; report/web/data/served.js asks them. It knows nothing
// of HTTP, and may be called from several threads.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "viewer/open_trace.h"
#include "viewer/parameters.h"

namespace ticktree::viewer {

// Thrown at a question whose answer nobody waits for: a newer one of its kind has come, or the run
// has been read again since.
struct Superseded : std::exception {};

class Session {
 public:
  // `open` reads the trace as it is now. It is called at once, and again while its run goes on.
  explicit Session(std::function<TraceSource()> open);

  // JSON, or nothing if there is no such question.
  std::optional<std::string> answer(std::string_view question, const Parameters& parameters);

 private:
  std::shared_ptr<OpenTrace> latest();
  std::shared_ptr<OpenTrace> version_in(const Parameters& parameters);

  nlohmann::json whole_report();
  nlohmann::json partial_report(const Parameters& parameters);
  nlohmann::json picture(const Parameters& parameters);
  nlohmann::json series(const Parameters& parameters);
  nlohmann::json values(const Parameters& parameters);
  nlohmann::json why(const Parameters& parameters);

  std::function<TraceSource()> open_;
  std::mutex versions_mutex_;
  std::deque<std::shared_ptr<OpenTrace>> versions_;  // Newest last. Another tab may be at an older.
  std::mutex functions_mutex_;  // For all that may add to the table of functions, or reads it.
  std::atomic<std::uint64_t> reports_asked_ = 0;
  std::atomic<std::uint64_t> series_asked_ = 0;
};

}  // namespace ticktree::viewer
