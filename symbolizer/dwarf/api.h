// libdwarf behind move-only owners. Its two APIs (up to 20210528, and from 0.1) differ only in
// api.cpp, and each of its errors becomes an empty result there.
//
// libdwarf is handed our own mapped and decompressed sections. So it copies nothing, and the old
// versions read zstd sections too.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "symbolizer/objects/image.h"

struct Dwarf_Die_s;
struct Dwarf_Debug_s;

namespace ticktree::symbolizer::dwarf {

class Session;

// An attribute's number, with the form that says what it means.
struct Value {
  std::uint64_t number = 0;
  unsigned form = 0;
};

// A debugging information entry. It must not outlive its Session.
class Die {
 public:
  Die() = default;
  Die(Session* session, Dwarf_Die_s* die) : session_(session), die_(die) {}
  Die(Die&& other) noexcept : session_(other.session_), die_(std::exchange(other.die_, nullptr)) {}
  Die& operator=(Die&& other) noexcept {
    std::swap(session_, other.session_);
    std::swap(die_, other.die_);
    return *this;
  }
  ~Die();

  explicit operator bool() const { return die_ != nullptr; }
  Session& session() const { return *session_; }

  unsigned tag() const;
  std::uint64_t offset() const;
  std::uint64_t unit_offset() const;  // That of its unit's root.
  unsigned version() const;
  unsigned offset_size() const;
  Die first_child() const;
  Die next_sibling() const;

  bool has(unsigned attribute) const;
  std::optional<Value> value(unsigned attribute) const;
  std::optional<std::uint64_t> number(unsigned attribute) const;
  std::string_view text(unsigned attribute) const;
  std::optional<std::string_view> block(unsigned attribute) const;  // Or an expression.
  Die follow(unsigned attribute) const;

  // Of a unit's root: the files in its line table, in order.
  std::vector<std::string> source_files() const;
  // Of a skeleton or split unit's root: the number that pairs the two.
  std::optional<std::uint64_t> split_id() const;
  // Of a unit's root in a .dwp file: where its share of the range lists begins.
  std::uint64_t packaged_range_lists() const;
  std::uint64_t packaged_location_lists() const;

 private:
  Session* session_ = nullptr;
  Dwarf_Die_s* die_ = nullptr;
};

class Session {
 public:
  // `is_split` selects the sections of a .dwo or .dwp file.
  Session(std::shared_ptr<const Image> image, bool is_split);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  const Image& image() const;
  std::string_view section(std::string_view name);
  const std::string& unread_section() const;  // The first that could not be decompressed, if any.
  void share_with(Session& shared);           // The file that dwz's references lead to.

  Die next_unit();  // Empty after the last.
  Die split_unit(std::uint64_t id);
  Die die_at(std::uint64_t offset);

  struct Sections;

 private:
  friend class Die;
  std::unique_ptr<Sections> sections_;
  Dwarf_Debug_s* debug_ = nullptr;
  Session* shared_ = nullptr;
};

}  // namespace ticktree::symbolizer::dwarf
