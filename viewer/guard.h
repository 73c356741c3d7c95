// Decides which requests are answered. Any program on the machine can reach the port, and any web
// page can make the browser send to it, so a request must show that it comes from our own page.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ticktree::viewer {

// The request line and headers together. Cookies of other local servers come along with ours.
constexpr std::size_t kMostRequestBytes = 32 << 10;

struct Refusal {
  int status;
  std::string reason;
};

struct RequestHead {
  std::string method;
  std::string path;
  std::string host;
  std::optional<std::string> origin;
  std::optional<std::string> fetch_site;  // Sec-Fetch-Site.
  bool has_body = false;
  std::size_t bytes = 0;
};

class Guard {
 public:
  explicit Guard(std::uint16_t port);  // Draws a token.

  std::string address() const;
  std::optional<Refusal> check(const RequestHead& request) const;
  // What follows the token, in a path that has passed.
  std::string_view resource(std::string_view path) const { return path.substr(prefix_.size()); }

 private:
  std::uint16_t port_;
  std::string prefix_;  // "/TOKEN/"
};

}  // namespace ticktree::viewer
