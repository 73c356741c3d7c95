// The numbers in a request's query. Each accessor throws an Error of wrong usage for a bad one.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ticktree::viewer {

class Parameters {
 public:
  explicit Parameters(std::multimap<std::string, std::string> given) : given_(std::move(given)) {}

  // From 0 to `most`.
  std::optional<std::int64_t> optional(const std::string& name, std::int64_t most) const;
  std::int64_t required(const std::string& name, std::int64_t most) const;
  // Indices below `count`, joined by "_", in order and each once. Empty if there are none.
  std::vector<std::size_t> indices(const std::string& name, std::size_t count) const;

 private:
  std::multimap<std::string, std::string> given_;
};

}  // namespace ticktree::viewer
