#include "viewer/server.h"

#include <fmt/format.h>
#include <httplib.h>

#include "report/html/page.h"
#include "trace/error.h"

namespace ticktree::viewer {
namespace {

constexpr const char* kLoopback = "127.0.0.1";

#ifdef TICKTREE_BOUNDS_REQUESTS
// Early versions of cpp-httplib keep all that they are sent until a line ends, and every header.
class BoundedStream : public httplib::Stream {
 public:
  explicit BoundedStream(httplib::Stream& inner) : inner_(inner) {}

  ssize_t read(char* data, std::size_t size) override {
    const ssize_t count = bytes_read_ > kMostRequestBytes ? -1 : inner_.read(data, size);
    if (count > 0) bytes_read_ += static_cast<std::size_t>(count);
    return count;
  }
  ssize_t write(const char* data, std::size_t size) override { return inner_.write(data, size); }
  bool is_readable() const override { return inner_.is_readable(); }
  bool is_writable() const override { return inner_.is_writable(); }
  void get_remote_ip_and_port(std::string& ip, int& port) const override {
    inner_.get_remote_ip_and_port(ip, port);
  }
  void get_local_ip_and_port(std::string& ip, int& port) const override {
    inner_.get_local_ip_and_port(ip, port);
  }
  socket_t socket() const override { return inner_.socket(); }

 private:
  httplib::Stream& inner_;
  std::size_t bytes_read_ = 0;
};

class HttpServer : public httplib::Server {
  bool process_and_close_socket(socket_t socket) override {
    const bool is_done = httplib::detail::process_client_socket(
        socket, read_timeout_sec_, 0, write_timeout_sec_, 0, [this](httplib::Stream& stream) {
          BoundedStream bounded(stream);
          bool is_closed = false;
          return process_request(bounded, true, is_closed, nullptr);
        });
    httplib::detail::close_socket(socket);
    return is_done;
  }
};
#else
using HttpServer = httplib::Server;
#endif

// The library's default, SO_REUSEPORT, would let a second server share the port.
void keep_port_to_ourselves(socket_t socket) {
  const int yes = 1;
#ifdef _WIN32
  setsockopt(socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, reinterpret_cast<const char*>(&yes),
             sizeof yes);
#else
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
#endif
}

std::uint16_t bind_port(httplib::Server& http, std::uint16_t port) {
  http.set_socket_options(keep_port_to_ourselves);
  const int bound = !port                                ? http.bind_to_any_port(kLoopback)
                    : http.bind_to_port(kLoopback, port) ? port
                                                         : -1;
  if (bound <= 0)
    throw Error(fmt::format(
        "cannot listen on port {} of 127.0.0.1: it is in use, or not allowed. Choose another with "
        "--port.",
        port));
  return static_cast<std::uint16_t>(bound);
}

RequestHead head_of(const httplib::Request& request) {
  const auto header = [&](const char* name) {
    return request.has_header(name) ? std::optional(request.get_header_value(name)) : std::nullopt;
  };
  RequestHead head = {
      .method = request.method,
      .path = request.path,
      .host = request.get_header_value_count("Host") == 1 ? *header("Host") : "",
      .origin = header("Origin"),
      .fetch_site = header("Sec-Fetch-Site"),
      .has_body = header("Content-Length").value_or("0") != "0" || header("Transfer-Encoding"),
      .bytes = request.target.size()};
  for (const auto& [name, value] : request.headers) head.bytes += name.size() + value.size();
  return head;
}

// From a provider, since the library would spend longer on compressing a body than it saves here.
void send_body(httplib::Response& response, int status, const char* type, std::string body) {
  response.status = status;
  const auto kept = std::make_shared<std::string>(std::move(body));
  response.set_content_provider(
      kept->size(), type, [kept](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        return offset <= kept->size() && length <= kept->size() - offset &&
               sink.write(kept->data() + offset, length);
      });
}

void send_refusal(httplib::Response& response, const Refusal& refusal) {
  send_body(response, refusal.status, "text/plain; charset=utf-8",
            fmt::format("ticktree: {}\n", refusal.reason));
}

void send_answer(Session& session, std::string_view resource, const httplib::Request& request,
                 httplib::Response& response) {
  if (resource.empty())
    return send_body(response, 200, "text/html; charset=utf-8", report::served_page());
  try {
    std::optional<std::string> answer =
        session.answer(resource, Parameters({request.params.begin(), request.params.end()}));
    if (!answer) return send_refusal(response, {404, "there is nothing at that address."});
    send_body(response, 200, "application/json", std::move(*answer));
  } catch (const Superseded&) {
    response.status = 204;
  } catch (const Error& error) {
    send_refusal(response, {error.status() == Error::kWrongUsage ? 400 : 500, error.what()});
  } catch (const std::bad_alloc&) {
    send_refusal(response, {500, "out of memory. Choose fewer threads, or a shorter range."});
  } catch (const std::exception& error) {
    send_refusal(response, {500, error.what()});
  }
}

}  // namespace

Server::Server(std::uint16_t port)
    : http_(std::make_unique<HttpServer>()), guard_(bind_port(*http_, port)) {}

Server::~Server() = default;

void Server::serve(Session& session) {
  http_->set_tcp_nodelay(true);
  http_->set_payload_max_length(0);
  // One request a connection, so that a body that was refused is never read as the next request.
  http_->set_keep_alive_max_count(1);
  http_->set_default_headers({{"Cache-Control", "no-store"},
                              {"Referrer-Policy", "no-referrer"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"},
                              {"Cross-Origin-Resource-Policy", "same-origin"}});
  http_->set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    if (const std::optional<Refusal> refusal = guard_.check(head_of(request))) {
      send_refusal(response, *refusal);
    } else {
      send_answer(session, guard_.resource(request.path), request, response);
    }
    return httplib::Server::HandlerResponse::Handled;
  });
  if (!http_->listen_after_bind()) throw Error("the server stopped listening. Start it again.");
}

}  // namespace ticktree::viewer
