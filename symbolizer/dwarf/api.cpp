#include "symbolizer/dwarf/api.h"

#include <dwarf.h>
#include <libdwarf.h>

#include <cstring>
#include <map>

#include "symbolizer/objects/cursor.h"

namespace ticktree::symbolizer::dwarf {

struct Session::Sections {
  struct Entry {
    std::string name;
    std::optional<std::string_view> bytes;
  };

  std::string_view read(std::string_view name) {
    const std::string_view bytes = image->debug_bytes(name, storage);
    if (bytes.empty() && unread.empty() && image->has_debug_section(name)) unread = name;
    return bytes;
  }

  std::string_view bytes(std::size_t index) {
    Entry& entry = entries[index];
    if (!entry.bytes) entry.bytes = read(entry.name);
    return *entry.bytes;
  }

  std::shared_ptr<const Image> image;
  std::vector<Entry> entries;
  std::map<std::string, std::string_view> others;  // Those that libdwarf is not given.
  std::vector<std::shared_ptr<const void>> storage;
  std::string unread;
#ifdef DW_LIBDWARF_VERSION_MAJOR
  Dwarf_Obj_Access_Methods_a methods{};
  Dwarf_Obj_Access_Interface_a access{this, &methods};
#else
  Dwarf_Obj_Access_Methods methods{};
  Dwarf_Obj_Access_Interface access{this, &methods};
#endif
};

namespace {

// Receives one call's error, and frees it.
class Error {
 public:
  explicit Error(Dwarf_Debug debug) : debug_(debug) {}
  Error(const Error&) = delete;
  Error& operator=(const Error&) = delete;
  ~Error() {
    if (error_ != nullptr) dwarf_dealloc_error(debug_, error_);
  }
  Dwarf_Error* out() { return &error_; }

 private:
  Dwarf_Debug debug_;
  Dwarf_Error error_ = nullptr;
};

// Calls a libdwarf function, and supplies its last argument, which receives the error.
template <typename Function, typename... Arguments>
bool call(Dwarf_Debug debug, Function function, Arguments... arguments) {
  Error error(debug);
  return function(arguments..., error.out()) == DW_DLV_OK;
}

struct Attribute {
  Attribute(Dwarf_Debug debug, Dwarf_Die die, unsigned name) {
    if (die != nullptr && call(debug, dwarf_attr, die, static_cast<Dwarf_Half>(name), &handle)) {
      call(debug, dwarf_whatform, handle, &form);
    }
  }
  Attribute(const Attribute&) = delete;
  Attribute& operator=(const Attribute&) = delete;
  ~Attribute() {
    if (handle != nullptr) dwarf_dealloc_attribute(handle);
  }

  Dwarf_Attribute handle = nullptr;
  Dwarf_Half form = 0;  // Zero if there is no such attribute.
};

// The forms that lead into dwz's file: GNU's, and DWARF 5's.
bool is_shared(unsigned form) {
  return form == DW_FORM_GNU_strp_alt || form == DW_FORM_GNU_ref_alt || form == DW_FORM_strp_sup ||
         form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8;
}

Session::Sections& sections_of(void* object) { return *static_cast<Session::Sections*>(object); }

template <typename Index>
int load_section(void* object, Index index, Dwarf_Small** data, int* /*error*/) {
  const std::string_view bytes = sections_of(object).bytes(index);
  *data = reinterpret_cast<Dwarf_Small*>(const_cast<char*>(bytes.data()));
  return bytes.empty() ? DW_DLV_NO_ENTRY : DW_DLV_OK;
}

Dwarf_Small length_size(void* /*object*/) { return 4; }
Dwarf_Small pointer_size(void* object) {
  return static_cast<Dwarf_Small>(sections_of(object).image->word_size);
}
Dwarf_Unsigned section_count(void* object) { return sections_of(object).entries.size(); }

#ifdef DW_LIBDWARF_VERSION_MAJOR

void describe_access(Dwarf_Obj_Access_Methods_a& methods) {
  methods.om_get_section_info = [](void* object, auto index, Dwarf_Obj_Access_Section_a* section,
                                   int*) {
    *section = {};
    section->as_name = sections_of(object).entries[index].name.c_str();
    section->as_size = sections_of(object).bytes(index).size();
    return DW_DLV_OK;
  };
  methods.om_get_byte_order = [](void*) -> Dwarf_Small { return DW_END_little; };
  methods.om_get_length_size = length_size;
  methods.om_get_pointer_size = pointer_size;
  methods.om_get_filesize = [](void* object) {  // libdwarf checks every size against this one.
    Dwarf_Unsigned size = sections_of(object).image->file.bytes.size();
    for (std::size_t i = 0; i < section_count(object); ++i) {
      size += sections_of(object).bytes(i).size();
    }
    return size;
  };
  methods.om_get_section_count = section_count;
  methods.om_load_section = load_section;
}

void finish(Dwarf_Debug debug) { dwarf_object_finish(debug); }

#else

void describe_access(Dwarf_Obj_Access_Methods& methods) {
  methods.get_section_info = [](void* object, Dwarf_Half index, Dwarf_Obj_Access_Section* section,
                                int*) {
    *section = {};
    section->name = sections_of(object).entries[index].name.c_str();
    section->size = sections_of(object).bytes(index).size();
    return DW_DLV_OK;
  };
  methods.get_byte_order = [](void*) { return DW_OBJECT_LSB; };
  methods.get_length_size = length_size;
  methods.get_pointer_size = pointer_size;
  methods.get_section_count = section_count;
  methods.load_section = load_section;
}

void finish(Dwarf_Debug debug) { call(nullptr, dwarf_object_finish, debug); }

#endif

}  // namespace

Die::~Die() {
  if (die_ != nullptr) dwarf_dealloc_die(die_);
}

unsigned Die::tag() const {
  Dwarf_Half tag = 0;
  call(session_->debug_, dwarf_tag, die_, &tag);
  return tag;
}

std::uint64_t Die::offset() const {
  Dwarf_Off offset = 0;
  call(session_->debug_, dwarf_dieoffset, die_, &offset);
  return offset;
}

std::uint64_t Die::unit_offset() const {
  Dwarf_Off offset = 0;
  call(session_->debug_, dwarf_CU_dieoffset_given_die, die_, &offset);
  return offset;
}

unsigned Die::version() const {
  Dwarf_Half version = 0;
  Dwarf_Half size = 0;
  dwarf_get_version_of_die(die_, &version, &size);
  return version;
}

unsigned Die::offset_size() const {
  Dwarf_Half version = 0;
  Dwarf_Half size = 0;
  dwarf_get_version_of_die(die_, &version, &size);
  return size == 8 ? 8 : 4;
}

Die Die::first_child() const {
  Dwarf_Die child = nullptr;
  return call(session_->debug_, dwarf_child, die_, &child) ? Die(session_, child) : Die();
}

Die Die::next_sibling() const {
  Dwarf_Debug debug = session_->debug_;
  Dwarf_Die sibling = nullptr;
  if (!call(debug, dwarf_siblingof_b, debug, die_, 1, &sibling)) return {};
  Die next(session_, sibling);
  return next.offset() > offset() ? std::move(next) : Die();  // Damage must not make a loop.
}

bool Die::has(unsigned attribute) const {
  return Attribute(session_->debug_, die_, attribute).form != 0;
}

std::optional<Value> Die::value(unsigned attribute) const {
  Dwarf_Debug debug = session_->debug_;
  const Attribute found(debug, die_, attribute);
  Dwarf_Unsigned number = 0;
  bool ok = false;
  switch (found.form) {
    case 0:
      break;
    case DW_FORM_addr:
      ok = call(debug, dwarf_formaddr, found.handle, &number);
      break;
    case DW_FORM_addrx:
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
      if (!call(debug, dwarf_get_debug_addr_index, found.handle, &number)) break;
      return Value{number, DW_FORM_addrx};
    case DW_FORM_sec_offset:
      ok = call(debug, dwarf_global_formref, found.handle, &number);
      break;
    case DW_FORM_flag:
    case DW_FORM_flag_present: {
      Dwarf_Bool flag = 0;
      ok = call(debug, dwarf_formflag, found.handle, &flag);
      number = flag != 0 ? 1 : 0;
      break;
    }
    case DW_FORM_sdata:
    case DW_FORM_implicit_const: {  // Before libdwarf 0.1, dwarf_formudata rejects these forms.
      Dwarf_Signed signed_number = 0;
      ok = call(debug, dwarf_formsdata, found.handle, &signed_number);
      number = static_cast<Dwarf_Unsigned>(signed_number);
      break;
    }
    default:
      ok = call(debug, dwarf_formudata, found.handle, &number);
  }
  return ok ? std::optional(Value{number, found.form}) : std::nullopt;
}

std::optional<std::uint64_t> Die::number(unsigned attribute) const {
  const std::optional<Value> found = value(attribute);
  return found ? std::optional(found->number) : std::nullopt;
}

std::string_view Die::text(unsigned attribute) const {
  const Attribute found(session_->debug_, die_, attribute);
  if (found.form == 0 || (is_shared(found.form) && session_->shared_ == nullptr)) {
    return {};
  }
  char* text = nullptr;
  return call(session_->debug_, dwarf_formstring, found.handle, &text) ? text : "";
}

std::optional<std::string_view> Die::block(unsigned attribute) const {
  Dwarf_Debug debug = session_->debug_;
  const Attribute found(debug, die_, attribute);
  Dwarf_Unsigned size = 0;
  Dwarf_Ptr data = nullptr;
  if (found.form == DW_FORM_exprloc) {
    if (!call(debug, dwarf_formexprloc, found.handle, &size, &data)) return std::nullopt;
  } else {
    Dwarf_Block* block = nullptr;
    if (found.form == 0 || !call(debug, dwarf_formblock, found.handle, &block)) return std::nullopt;
    size = block->bl_len;
    data = block->bl_data;
    dwarf_dealloc(debug, block, DW_DLA_BLOCK);
  }
  return std::string_view(static_cast<const char*>(data), size);
}

Die Die::follow(unsigned attribute) const {
  const Attribute found(session_->debug_, die_, attribute);
  Session* target = is_shared(found.form) ? session_->shared_ : session_;
  Dwarf_Off offset = 0;
  if (found.form == 0 || found.form == DW_FORM_ref_sig8 || target == nullptr) return {};
  if (found.form == DW_FORM_ref_sup4 || found.form == DW_FORM_ref_sup8) {
    // Before libdwarf 0.1, dwarf_global_formref rejects these forms.
    if (!call(session_->debug_, dwarf_attr_offset, die_, found.handle, &offset)) return {};
    offset = Cursor(session_->section(".debug_info"), offset)
                 .number(found.form == DW_FORM_ref_sup4 ? 4 : 8);
  } else if (!call(session_->debug_, dwarf_global_formref, found.handle, &offset)) {
    return {};
  }
  return target->die_at(offset);
}

std::vector<std::string> Die::source_files() const {
  Dwarf_Debug debug = session_->debug_;
  char** names = nullptr;
  Dwarf_Signed count = 0;
  if (!call(debug, dwarf_srcfiles, die_, &names, &count)) return {};
  std::vector<std::string> files(names, names + count);
  for (Dwarf_Signed i = 0; i < count; ++i) dwarf_dealloc(debug, names[i], DW_DLA_STRING);
  dwarf_dealloc(debug, static_cast<void*>(names), DW_DLA_LIST);
  return files;
}

std::uint64_t Die::packaged_range_lists() const {
  Dwarf_Debug_Fission_Per_CU share{};
  call(session_->debug_, dwarf_get_debugfission_for_die, die_, &share);
  return share.pcu_offset[DW_SECT_RNGLISTS];
}

std::uint64_t Die::packaged_location_lists() const {
  Dwarf_Debug_Fission_Per_CU share{};
  call(session_->debug_, dwarf_get_debugfission_for_die, die_, &share);
  return share.pcu_offset[DW_SECT_LOCLISTS];
}

Session::Session(std::shared_ptr<const Image> image, bool is_split)
    : sections_(std::make_unique<Sections>()) {
  sections_->image = std::move(image);
  sections_->entries.push_back({"", ""});  // Section 0 is no section.
  for (const char* name : {".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets",
                           ".debug_line", ".debug_line_str", ".debug_addr", ".debug_cu_index"}) {
    const bool has_suffix = is_split && std::strcmp(name, ".debug_cu_index") != 0;
    sections_->entries.push_back({std::string(name).append(has_suffix ? ".dwo" : "")});
    if (sections_->bytes(sections_->entries.size() - 1).empty()) sections_->entries.pop_back();
  }
  describe_access(sections_->methods);
  const unsigned group = is_split ? DW_GROUPNUMBER_DWO : DW_GROUPNUMBER_BASE;
  if (!call(nullptr, dwarf_object_init_b, &sections_->access, nullptr, nullptr, group, &debug_)) {
    debug_ = nullptr;
  }
}

Session::~Session() {
  if (debug_ != nullptr) finish(debug_);
}

const Image& Session::image() const { return *sections_->image; }

std::string_view Session::section(std::string_view name) {
  for (std::size_t i = 0; i < sections_->entries.size(); ++i) {
    if (sections_->entries[i].name == name) return sections_->bytes(i);
  }
  const auto [other, is_new] = sections_->others.try_emplace(std::string(name));
  if (is_new) other->second = sections_->read(name);
  return other->second;
}

const std::string& Session::unread_section() const { return sections_->unread; }

void Session::share_with(Session& shared) {
  if (debug_ == nullptr || shared.debug_ == nullptr) return;
  if (call(debug_, dwarf_set_tied_dbg, debug_, shared.debug_)) shared_ = &shared;
}

Die Session::next_unit() {
  while (debug_ != nullptr &&
         call(debug_, dwarf_next_cu_header_d, debug_, 1, nullptr, nullptr, nullptr, nullptr,
              nullptr, nullptr, nullptr, nullptr, nullptr, nullptr)) {
    Dwarf_Die root = nullptr;
    if (call(debug_, dwarf_siblingof_b, debug_, nullptr, 1, &root)) return {this, root};
  }
  return {};
}

Die Session::split_unit(std::uint64_t id) {
  if (debug_ == nullptr) return {};
  if (image().section(".debug_cu_index") != nullptr) {
    Dwarf_Sig8 signature{};
    for (int i = 0; i < 8; ++i) signature.signature[i] = static_cast<char>(id >> (8 * i));
    Dwarf_Die root = nullptr;
    if (!call(debug_, dwarf_die_from_hash_signature, debug_, &signature, "cu", &root)) return {};
    return {this, root};
  }
  while (Die root = next_unit()) {
    if (root.tag() == DW_TAG_compile_unit && root.split_id() == id) return root;
  }
  return {};
}

std::optional<std::uint64_t> Die::split_id() const {
  if (version() < 5) return number(DW_AT_GNU_dwo_id);
  const std::string_view units = session_->sections_->bytes(1);
  return Cursor(units, offset() - 8).u64();  // The last field of the unit's header.
}

Die Session::die_at(std::uint64_t offset) {
  Dwarf_Die die = nullptr;
  if (debug_ == nullptr || !call(debug_, dwarf_offdie_b, debug_, offset, 1, &die)) return {};
  return {this, die};
}

}  // namespace ticktree::symbolizer::dwarf
