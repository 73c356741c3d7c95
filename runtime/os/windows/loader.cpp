#include "runtime/os/windows/loader.h"

#include <winternl.h>

#include "runtime/os/text.h"
#include "runtime/os/windows/text.h"
#include "runtime/os/windows/upcalls.h"
#include "trace/format/checksum.h"

namespace ticktree::os {
namespace {

constexpr size_t kMostModules = 4096;
constexpr size_t kBuildIdBytes = 20;  // The PDB's GUID and age.
constexpr DWORD kRsds = 0x53445352;
constexpr ULONG kLoaded = 1;

struct Entry {
  uintptr_t start;
  uintptr_t end;  // Written last; 0 if the entry is free.
  const UNICODE_STRING* path;
  uint32_t fingerprint;
  bool is_depended_on;
};

// LDR_DLL_NOTIFICATION_DATA, which is documented but in no header.
struct Notification {
  ULONG flags;
  const UNICODE_STRING* path;
  const UNICODE_STRING* name;
  void* base;
};

using Notify = void CALLBACK(ULONG, const Notification*, void*);

// Written under the loader's lock.
Entry entries[kMostModules];
UNICODE_STRING paths[kMostModules];
size_t used;
size_t permanent;

const uint8_t* build_id_of(Image image) {
  const IMAGE_DATA_DIRECTORY debug = image.directory(IMAGE_DIRECTORY_ENTRY_DEBUG);
  const auto* record = image.at<const IMAGE_DEBUG_DIRECTORY>(debug.VirtualAddress);
  for (size_t left = debug.Size / sizeof *record; left; --left, ++record) {
    if (record->Type == IMAGE_DEBUG_TYPE_CODEVIEW && record->AddressOfRawData &&
        record->SizeOfData >= 4 + kBuildIdBytes &&
        *image.at<DWORD>(record->AddressOfRawData) == kRsds)
      return image.at<uint8_t>(record->AddressOfRawData + 4);
  }
  return nullptr;
}

Entry* entry_at(uintptr_t address, size_t first = 0) {
  for (size_t i = first, count = arch::load(used); i < count; ++i) {
    if (address < arch::load(entries[i].end) && address >= entries[i].start) return &entries[i];
  }
  return nullptr;
}

void add(const void* base, const UNICODE_STRING& path, bool is_late) {
  const Image image = {reinterpret_cast<uintptr_t>(base)};
  size_t index = permanent;
  while (index < used && entries[index].end) ++index;
  if (!base || index == kMostModules || entry_at(image.base)) return;
  const IMAGE_NT_HEADERS& headers = image.headers();
  const uint8_t* const build_id = build_id_of(image);
  const uint64_t words[] = {image.base, headers.FileHeader.TimeDateStamp,
                            headers.OptionalHeader.CheckSum,
                            format::checksum(path.Buffer, path.Length),
                            build_id ? format::checksum(build_id, kBuildIdBytes) : 0};
  paths[index] = path;
  entries[index] = {image.base, 0, &paths[index],
                    static_cast<uint32_t>(format::checksum(words, sizeof words)) | 1};
  arch::store(entries[index].end, image.base + image.size());
  if (index == used) arch::store(used, used + 1);
  runtime::upcall::on_module_load(image, is_late);
}

void CALLBACK notify(ULONG reason, const Notification* module, void* /*context*/) {
  if (reason == kLoaded) return add(module->base, *module->path, true);
  Entry* const entry = entry_at(reinterpret_cast<uintptr_t>(module->base));
  if (!entry) return;
  runtime::upcall::before_module_removal();
  if (entry->is_depended_on) runtime::upcall::on_module_unload(entry->start, entry->end);
  arch::store(entry->end, 0);
  if (entry->is_depended_on) arch::fetch_add(code_epoch, 1);
  runtime::upcall::before_module_unmap();
}

}  // namespace

uint64_t code_epoch;

void watch_modules(bool is_process_start) {
  const LIST_ENTRY* const head =
      &NtCurrentTeb()->ProcessEnvironmentBlock->Ldr->InMemoryOrderModuleList;
  // First those that can never be unloaded.
  for (int pass = 0; pass < 2; ++pass) {
    for (const LIST_ENTRY* link = head->Flink; link != head; link = link->Flink) {
      const auto* module = CONTAINING_RECORD(link, LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks);
      const auto base = reinterpret_cast<uintptr_t>(module->DllBase);
      if (pass || is_process_start || base == program_base() || base == own_image().base)
        add(module->DllBase, module->FullDllName, false);
    }
    if (!pass) permanent = used;
  }
  LONG(NTAPI * subscribe)(ULONG, Notify*, void*, void**);
  find_function(L"ntdll.dll", "LdrRegisterDllNotification", subscribe);
  void* cookie = nullptr;
  if (subscribe) subscribe(0, notify, nullptr, &cookie);
}

uintptr_t program_base() { return reinterpret_cast<uintptr_t>(GetModuleHandleW(nullptr)); }

bool is_beneath_us(Image image) {
  const char* const name = image.own_name();
  return image.base == own_image().base || equals_ignoring_case(name, "ntdll.dll") ||
         equals_ignoring_case(name, "kernel32.dll") || equals_ignoring_case(name, "kernelbase.dll");
}

Image image_at(uintptr_t address) {
  const Entry* const entry = entry_at(address);
  return {entry ? entry->start : 0};
}

void depend_on(uintptr_t address) {
  if (Entry* entry = entry_at(address)) entry->is_depended_on = true;
}

bool find_module(uintptr_t address, LoadedModule& module) {
  const Entry* const entry = entry_at(address);
  if (!entry) return false;
  const uint8_t* const build_id = build_id_of({entry->start});
  module = {entry->start,
            entry->end,
            entry->start,
            entry->fingerprint,
            build_id,
            build_id ? kBuildIdBytes : 0,
            nullptr,
            "",
            entry < entries + permanent};
  return true;
}

uint32_t fingerprint_at(uintptr_t address) {
  const Entry* const entry = entry_at(address, permanent);
  return entry ? entry->fingerprint : 0;
}

void describe_module(const LoadedModule& module, ModuleFile& file) {
  file.path[0] = 0;
  if (const Entry* entry = entry_at(module.start))
    narrow(entry->path->Buffer, entry->path->Length / sizeof(wchar_t), file.path, kMaxPath);
  WIN32_FILE_ATTRIBUTE_DATA status;
  const bool known = GetFileAttributesExW(WidePath(file.path), GetFileExInfoStandard, &status);
  file.size = known ? uint64_t{status.nFileSizeHigh} << 32 | status.nFileSizeLow : 0;
  file.modified_ns = known ? unix_ns_of(status.ftLastWriteTime) : 0;
}

}  // namespace ticktree::os
