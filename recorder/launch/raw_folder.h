// TRACE.raw, where the processes of one run each write a file until they are sealed into TRACE.
// Holding the folder is holding the trace's name.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace ticktree::recorder {

class RawFolder {
 public:
  static constexpr const char* kExtension = ".raw";

  static std::filesystem::path of(const std::filesystem::path& trace);
  // Nothing if another run, or a daemon that outlived one, is using it. Throws if it cannot be
  // made or opened.
  static std::optional<RawFolder> claim(const std::filesystem::path& trace);
  // Removes what Ticktree put there.
  static void empty(const std::filesystem::path& folder);
  // The same, and the folder if nothing else is left.
  static void remove(const std::filesystem::path& folder);

  bool has_traces() const;
  bool is_being_written() const;

  // Returns its path. Throws if it cannot be written.
  std::filesystem::path add_file(const std::string& name, const std::string& content) const;

  std::filesystem::path trace;  // As the user gave it.
  std::filesystem::path path;   // Absolute.

 private:
  std::shared_ptr<void> lock_;
};

}  // namespace ticktree::recorder
