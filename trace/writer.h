// Writes a sealed trace. It has a temporary name until `commit`, so an interrupted seal replaces
// nothing. Chunks may be added from several threads, in any order.
#pragma once

#include <filesystem>
#include <fstream>
#include <mutex>

#include "trace/file.h"
#include "trace/packing.h"
#include "trace/partial_file.h"

namespace ticktree::trace {

class Writer {
 public:
  explicit Writer(std::filesystem::path path);

  // `header` is finished for `stored`.
  void add_stored(const format::ChunkHeader& header, const Bytes& stored);
  // Compresses it, in several parts if it is large.
  void add(format::ChunkHeader header, const Bytes& plain, Packer& packer);

  // With `keeps_old`, a file that is in the way becomes NAME.old.
  void commit(bool keeps_old);

 private:
  void check();

  std::filesystem::path path_;
  PartialFile temporary_;
  std::mutex mutex_;
  std::ofstream out_;
  int first_error_ = 0;
};

}  // namespace ticktree::trace
