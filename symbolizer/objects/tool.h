// Talks to another program through its standard input and output. POSIX only: Windows has a PDB
// reader of its own.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace ticktree::symbolizer {

class Tool {
 public:
  // Looks for the program on PATH, also with a version after its name: "llvm-pdbutil-14".
  explicit Tool(std::vector<std::string> arguments);
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;
  ~Tool();

  bool started() const { return process_ > 0; }
  void write(std::string_view text) const;
  bool read_line(std::string& line);  // False once the output has ended.

 private:
  pid_t process_ = 0;
  int socket_ = -1;
  std::string buffer_;
  std::size_t consumed_ = 0;
};

}  // namespace ticktree::symbolizer
