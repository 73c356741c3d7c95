// Prints calls as they come, indented like source:
//
//        at  duration
//   1.20 ms            parse() {
//   1.21 ms     40 ns    validate();
//              310 ns  }
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "callgraph/replay/timeline.h"
#include "report/style/labels.h"
#include "report/text/view.h"

namespace ticktree::report {

class CallPrinter : public callgraph::TimelineVisitor {
 public:
  CallPrinter(const callgraph::Recording& recording, const ViewOptions& options, std::ostream& out)
      : recording_(recording), options_(options), out_(out) {}

  bool begin_thread(const callgraph::LoadedProcess& process,
                    const callgraph::ThreadInfo& thread) override;
  void enter(const callgraph::Call& call) override;
  void leave(const callgraph::Call& call) override;
  void value(callgraph::FunctionId name, format::Number number, callgraph::Nanoseconds at) override;
  void arguments(const callgraph::NamedValues& values) override;
  void results(const callgraph::NamedValues& values) override;
  void text(callgraph::FunctionId name, const callgraph::Value& text,
            callgraph::Nanoseconds at) override;
  void marker(callgraph::FunctionId name, std::int32_t color, callgraph::Nanoseconds at) override;
  void gap() override;
  bool has_seen_enough() const override;

  bool has_printed() const { return lines_ != 0; }
  void remark(const std::string& text);  // A comment at the current depth.
  std::string thread_remark;             // Follows the next thread's name.

 private:
  std::string name_of(callgraph::FunctionId id);
  std::size_t width() const;  // For a name, or for a call's values.
  void flush_entry();
  void line(std::optional<callgraph::Nanoseconds> at,
            std::optional<callgraph::Nanoseconds> duration, std::size_t depth,
            const std::string& text, const std::string& comment = {});

  const callgraph::Recording& recording_;
  const ViewOptions& options_;
  std::ostream& out_;
  std::optional<Labels> labels_;
  std::size_t labelled_ = 0;
  std::string title_;                     // Of a thread that has printed nothing yet.
  std::optional<callgraph::Call> entry_;  // Not printed yet: it may turn out to be a leaf.
  std::string arguments_;                 // Those of `entry_`.
  std::vector<std::string> results_;      // Of the open calls, by depth.
  std::size_t depth_ = 0;
  std::size_t lines_ = 0;
};

}  // namespace ticktree::report
