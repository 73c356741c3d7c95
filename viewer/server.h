// Serves the page, and a session's answers to it, on 127.0.0.1. No request names a file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "viewer/guard.h"
#include "viewer/session.h"

namespace httplib {
class Server;
}

namespace ticktree::viewer {

class Server {
 public:
  // Takes the port, or any free one for 0. Throws if it cannot.
  explicit Server(std::uint16_t port);
  ~Server();

  std::string address() const { return guard_.address(); }
  void serve(Session& session);  // Until the process is ended.

 private:
  std::unique_ptr<httplib::Server> http_;
  Guard guard_;
};

}  // namespace ticktree::viewer
