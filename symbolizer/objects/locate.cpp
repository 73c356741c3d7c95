#include "symbolizer/objects/locate.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <system_error>

#include "symbolizer/names/paths.h"
#include "symbolizer/objects/cursor.h"
#include "symbolizer/objects/open.h"

namespace ticktree::symbolizer {
namespace {

bool is_windows_path(std::string_view path) { return has_drive(path) || path.starts_with("\\\\"); }

// Windows reports a module's name in whatever case it was loaded by.
std::string in_folder(const std::string& folder, const std::string& name, bool any_case) {
  const auto same = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  std::string exact = folder + "/" + name;
  if (!any_case || map_file(exact).exists) return exact;
  try {
    const std::filesystem::path path(std::u8string(folder.begin(), folder.end()));
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      const std::u8string found = entry.path().filename().u8string();
      if (std::equal(found.begin(), found.end(), name.begin(), name.end(), same)) {
        return folder + "/" + std::string(found.begin(), found.end());
      }
    }
  } catch (const std::system_error&) {
    return exact;  // A folder that cannot be listed has no other spelling to offer.
  }
  return exact;
}

std::vector<std::string> module_paths(const std::string& recorded, const SearchPaths& search) {
  std::vector<std::string> paths;
  std::string rootless = recorded;
  if (is_windows_path(recorded)) {
    if (rootless.starts_with("\\\\?\\")) rootless.erase(0, 4);
    if (has_drive(rootless)) rootless.erase(0, 2);
    std::replace(rootless.begin(), rootless.end(), '\\', '/');
  }
  if (!search.sysroot.empty()) paths.push_back(search.sysroot + "/" + rootless);
  paths.push_back(recorded);
  if (recorded.starts_with("Z:\\")) paths.push_back(rootless);  // wine's name for "/".
  for (const auto* folders : {&search.module_dirs, &search.debug_dirs}) {
    for (const std::string& folder : *folders) {
      paths.push_back(in_folder(folder, file_name(recorded), is_windows_path(recorded)));
    }
  }
  return paths;
}

// Archives and other file systems round times, so they are compared at the coarser precision.
bool same_time(std::int64_t a_ns, std::int64_t b_ns) {
  for (const std::int64_t unit : {1'000'000'000, 1000, 100}) {
    if (a_ns % unit == 0 || b_ns % unit == 0) return a_ns / unit == b_ns / unit;
  }
  return a_ns == b_ns;
}

// How the file differs from the one that ran, or nothing if it is the same.
std::string_view mismatch(const ModuleIdentity& identity, const Image& image) {
  if (!identity.build_id.empty()) return identity.build_id == image.build_id ? "" : "build-id";
  if (identity.file_size != 0 && identity.file_size != image.file.bytes.size()) return "size";
  if (identity.modified_ns != 0 && !same_time(identity.modified_ns, image.file.modified_ns)) {
    return "modification time";
  }
  return "";
}

std::vector<std::string> debug_folders(const SearchPaths& search) {
  std::vector<std::string> folders = search.debug_dirs;
  if (!search.sysroot.empty()) folders.push_back(search.sysroot + "/usr/lib/debug");
  folders.emplace_back("/usr/lib/debug");
  return folders;
}

std::vector<std::string> build_id_paths(std::string_view build_id, const SearchPaths& search) {
  if (build_id.size() < 2) return {};
  std::string name;
  for (const char byte : build_id) name += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  std::vector<std::string> paths = debug_folders(search);
  for (std::string& path : paths)
    path += fmt::format("/.build-id/{:.2}/{}.debug", name, name.substr(2));
  return paths;
}

std::shared_ptr<const Image> by_build_id(std::string_view build_id, const SearchPaths& search) {
  for (const std::string& path : build_id_paths(build_id, search)) {
    auto image = open_image(path);
    if (image && image->build_id == build_id) return image;
  }
  return nullptr;
}

std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

// DWARF 5's link between a debug file and its supplement. Both have the section, and one id.
struct Supplement {
  bool is_this_file = false;
  std::string name;
  std::string id;
};

Supplement supplement_of(const Image& image) {
  std::vector<std::shared_ptr<const void>> storage;
  Cursor in(image.debug_bytes(".debug_sup", storage), 2);
  Supplement link{in.u8() != 0, std::string(string_at(in.rest(), 0))};
  in.skip(link.name.size() + 1);
  link.id = in.take(in.uleb());
  return link;
}

}  // namespace

Located locate_module(const ModuleIdentity& identity, const SearchPaths& search) {
  Located failure{nullptr, Problem::kMissing,
                  fmt::format("{} was not found: put a copy beside the trace, or name its folder "
                              "with --debug-dir or --sysroot",
                              identity.path)};
  for (const std::string& path : module_paths(identity.path, search)) {
    const MappedFile file = map_file(path);
    if (!file.exists) continue;
    if (auto image = parse_image(file, path)) {
      const std::string_view difference = mismatch(identity, *image);
      if (difference.empty()) return {std::move(image)};
      if (failure.problem == Problem::kRebuilt) continue;
      failure = {nullptr, Problem::kRebuilt,
                 fmt::format("{} is not the file that ran (its {} differs): record again, or name "
                             "the original's folder with --debug-dir",
                             path, difference)};
    } else if (failure.problem == Problem::kMissing) {
      failure = {nullptr, Problem::kUnreadable,
                 fmt::format("{} cannot be read ({}): restore the file, or name a copy's folder "
                             "with --debug-dir",
                             path, file.error.empty() ? "not an ELF or PE file" : file.error)};
    }
  }
  if (auto image = by_build_id(identity.build_id, search)) return {std::move(image)};
  return failure;
}

std::shared_ptr<const Image> locate_debug_file(const Image& image, const std::string& recorded_path,
                                               const SearchPaths& search) {
  if (auto found = by_build_id(image.build_id, search)) return found;

  const Section* link = image.section(".gnu_debuglink");
  const std::string name =
      link != nullptr ? std::string(string_at(link->bytes, 0)) : file_name(image.path) + ".debug";
  std::vector<std::string> paths = companion_paths(image, name, search);
  paths.push_back(fmt::format("{}/.debug/{}", folder_of(real_path(image.path)), name));
  for (const std::string& folder : debug_folders(search)) {
    paths.push_back(fmt::format("{}/{}/{}", folder, folder_of(recorded_path), name));
  }
  for (const std::string& folder : search.debug_dirs) {  // An unstripped copy.
    paths.push_back(fmt::format("{}/{}", folder, file_name(image.path)));
  }
  for (const std::string& path : paths) {
    auto found = open_image(path);
    if (!found || !(found->has_dwarf() || (found->has_symbol_table && !image.has_symbol_table))) {
      continue;
    }
    if (!image.build_id.empty() && !found->build_id.empty()) {
      if (found->build_id == image.build_id) return found;
    } else if (link != nullptr &&
               Cursor(link->bytes, name.size() / 4 * 4 + 4).u32() == checksum(found->file.bytes)) {
      return found;
    }
  }
  return nullptr;
}

Located locate_shared_dwarf(const Image& image, const SearchPaths& search) {
  Supplement link = supplement_of(image);
  const Section* gnu_link = image.section(".gnu_debugaltlink");
  if (gnu_link != nullptr) {
    link.name = string_at(gnu_link->bytes, 0);
    link.id = Cursor(gnu_link->bytes, link.name.size() + 1).rest();
  } else if (link.name.empty()) {
    return {};
  }
  std::vector<std::string> paths =
      companion_paths(image, resolve(folder_of(real_path(image.path)), link.name), search);
  for (std::string& path : build_id_paths(link.id, search)) paths.push_back(std::move(path));
  for (const std::string& path : paths) {
    auto found = open_image(path);
    if (!found) continue;
    const Supplement own = supplement_of(*found);
    if (gnu_link != nullptr ? found->build_id == link.id : own.is_this_file && own.id == link.id) {
      return {std::move(found)};
    }
  }
  return {nullptr, Problem::kNoLines,
          fmt::format("{} keeps part of its debug data in {}, which is missing or from another "
                      "build, so some lines and inlined functions are unknown: name its folder "
                      "with --debug-dir",
                      image.path, link.name)};
}

std::vector<std::string> companion_paths(const Image& image, const std::string& path,
                                         const SearchPaths& search) {
  const bool any_case = image.format == Image::Format::kPe;
  std::vector<std::string> paths = module_paths(path, search);
  paths.insert(paths.begin(), {in_folder(folder_of(image.path), file_name(path), any_case),
                               folder_of(real_path(image.path)) + "/" + file_name(path)});
  return paths;
}

}  // namespace ticktree::symbolizer
