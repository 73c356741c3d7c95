#include "viewer/guard.h"

#include <fmt/format.h>

#include <random>

namespace ticktree::viewer {
namespace {

// Its time does not tell how much of a guess was right.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  unsigned difference = 0;
  for (std::size_t i = 0; i < secret.size(); ++i)
    difference |= static_cast<unsigned char>(text[i] ^ secret[i]);
  return difference == 0;
}

}  // namespace

Guard::Guard(std::uint16_t port) : port_(port) {
  std::random_device random;
  prefix_ = fmt::format("/{:08x}{:08x}{:08x}{:08x}/", random(), random(), random(), random());
}

std::string Guard::address() const { return fmt::format("http://127.0.0.1:{}{}", port_, prefix_); }

std::optional<Refusal> Guard::check(const RequestHead& request) const {
  if (request.bytes > kMostRequestBytes) return Refusal{431, "the request is too large."};
  if (request.has_body) return Refusal{413, "a request may have no body."};
  // A foreign name that resolves to 127.0.0.1 would put a foreign page in our origin.
  const std::string port = port_ == 80 ? "" : fmt::format(":{}", port_);
  if (request.host != "127.0.0.1" + port && request.host != "localhost" + port)
    return Refusal{403, "this server answers only as 127.0.0.1 or localhost."};
  if (!starts_with_secret(request.path, prefix_))
    return Refusal{403, "open the whole address that `ticktree view` printed."};
  // A link from elsewhere may lead to the page, and to none of its data.
  const bool is_foreign_fetch = request.fetch_site && *request.fetch_site != "same-origin" &&
                                *request.fetch_site != "none" && !resource(request.path).empty();
  if ((request.origin && *request.origin != "http://" + request.host) || is_foreign_fetch)
    return Refusal{403, "requests from other origins are refused."};
  if (request.method != "GET") return Refusal{405, "only GET is answered."};
  return std::nullopt;
}

}  // namespace ticktree::viewer
