// The one exception type of the offline tools; `main` prints it. Damaged data is a diagnostic, and
// only becomes an Error when nothing at all can be read.
#pragma once

#include <stdexcept>
#include <string>

namespace ticktree {

// The message names the cause, and then the fix.
class Error : public std::runtime_error {
 public:
  enum Status { kFailed = 1, kWrongUsage = 2 };

  explicit Error(const std::string& message, int exit_status = kFailed)
      : std::runtime_error(message), status_(exit_status) {}
  int status() const { return status_; }

 private:
  int status_;
};

}  // namespace ticktree
