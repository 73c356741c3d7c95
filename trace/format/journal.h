// What the numbers in a process's events stand for. The runtime writes a record before any event
// that needs it, and never changes one.
//
//   record = u32 size, u32 low half of the checksum, `size` bytes of fields, padding to 4
//
// The first field is the RecordType. A zero size ends the chunk; it is written last.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ticktree::format {

constexpr size_t kMaxTextBytes = 96U << 10;    // A path, a command line or a rules file.
constexpr size_t kMaxNameBytes = 1024;         // A site's; longer ones are cut.
constexpr size_t kMaxChoiceBytes = 16U << 10;  // All of --imports, or of --exports.

struct RecordHeader {
  uint32_t size;
  uint32_t checksum;
};

constexpr size_t record_extent(size_t size) { return sizeof(RecordHeader) + (size + 3) / 4 * 4; }

enum class RecordType : uint32_t {
  kProperty = 1,  // name, value: "command", "host", "rank", "rules" and so on.
  kModule = 2,    // id (from 1), load bias, file size, modified time in ns, path, build-id
  kSite = 3,      // id, SiteKind, function's first site, three CodeAddresses as in Site, name,
                  // host, whether it is indirect, via
  kParent = 4,    // site, the first site of the inlined body that its calls are made from
  kPlace = 5,     // id, module, address, its function's address or 0
  kStack = 6,     // id, the stack without its innermost call or 0, that call's place
  kLayout = 7,    // id, and as a text what the items of a payload are; see trace/layout.h
};

enum class SiteKind : uint32_t {
  kFunction,
  kRegion,
  kValue,
  kMarker,
  // These have a parent of their own kind, or 0, in place of the caller's address.
  kFrame,  // A real frame above a call to the allocator; `hook` is its return address.
  kTag,
  kHeap,
  // These two are called like functions, and have names.
  kWait,
  kImport,  // A function of a library that was not rebuilt; the name is its symbol.
  kPath,
  kBasicBlock,
  kPlace,  // In no trace: readers number each kPlace record as a site, after the real ones.
};

// Module 0 is code outside any file, and `address` is then absolute.
struct CodeAddress {
  uint32_t module;
  uint64_t address;
};

struct Site {
  SiteKind kind;
  // The first site of the same function, or of the same kind and name. Trees are keyed by it.
  uint32_t first;
  CodeAddress function;
  CodeAddress hook;    // Where the call into the runtime returns to.
  CodeAddress caller;  // Where the function returns to; zero for a body inlined into its caller.

  // The rest says whose calls these are, when that caller is muted and so has no frame.
  uint32_t host;  // The first site of the function whose code makes the call, or 0 if unknown.
  // The calls are not made by the frame on top, but reach here through `via`: a chain of kFrame
  // sites, one for each function. Such a site has nodes of its own, so that readers can fill it in.
  bool is_indirect;
  uint32_t via;
};

}  // namespace ticktree::format
