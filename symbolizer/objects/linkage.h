// How a program is linked, found out without running it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ticktree::symbolizer {

struct Image;

enum class FileKind { kMissing, kUnreadable, kElf, kPe, kScript, kOther };
enum class Machine { kUnknown, kX86, kX86_64, kArm, kAarch64, kRiscv };

std::string_view machine_name(Machine machine);  // "x86-64", "aarch64"...

struct Library {
  std::string name;  // As it is asked for: "libc.so.6".
  std::string path;  // Empty if the loader would not find it.
};

// One executable or library. To ask about a library that it needs, open that one's path.
class Linkage {
 public:
  explicit Linkage(const std::string& path);

  FileKind kind() const { return kind_; }
  Machine machine() const;
  // The dynamic loader, or the program on a script's "#!" line. Empty if there is none.
  const std::string& interpreter() const { return interpreter_; }
  // ELF that no loader starts and that needs no library, static PIE included: preloading fails.
  bool is_static() const;
  // Set-uid or set-gid, for which the loader ignores preloading.
  bool is_set_uid() const { return is_set_uid_; }

  // Symbols are named as the linker sees them: mangled, and without a version.
  bool imports(std::string_view symbol) const;
  // A stripped file shows only what it exports: see `has_symbol_table`.
  bool defines(std::string_view symbol) const;
  bool has_symbol_table() const;

  // All that it needs, directly or not, in load order. Follows RPATH, LD_LIBRARY_PATH, RUNPATH,
  // ld.so.cache and the system's folders; for PE, the program's folder and PATH.
  std::vector<Library> libraries() const;

 private:
  std::shared_ptr<const Image> image_;
  FileKind kind_ = FileKind::kOther;
  std::string interpreter_;
  bool is_set_uid_ = false;
};

}  // namespace ticktree::symbolizer
