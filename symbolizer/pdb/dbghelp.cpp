// Reads a PDB with Windows' own DbgHelp.

#include <windows.h>
// dbghelp.h needs windows.h first.
#include <dbghelp.h>

#include <filesystem>
#include <mutex>
#include <utility>

#include "symbolizer/names/paths.h"
#include "symbolizer/pdb/reader.h"

namespace ticktree::symbolizer {
namespace {

constexpr DWORD64 kBase = 0x1000'0000;
constexpr ULONG kFunctionTag = 5, kPublicTag = 10;

std::mutex dbghelp_mutex;  // None of its functions is thread-safe.

std::wstring wide(const std::string& path) {
  return std::filesystem::path(std::u8string(path.begin(), path.end())).make_preferred().wstring();
}

std::string narrow(const wchar_t* text) {
  const std::u8string utf8 = std::filesystem::path(text).u8string();
  return {utf8.begin(), utf8.end()};
}

// Older import libraries lack the functions for inline frames.
template <typename Signature>
Signature* optional_function(const char* name) {
  const FARPROC found = GetProcAddress(GetModuleHandleW(L"dbghelp.dll"), name);
  return reinterpret_cast<Signature*>(reinterpret_cast<void (*)()>(found));
}

class DbgHelpLines final : public DebugInfo {
 public:
  ~DbgHelpLines() override {
    const std::lock_guard lock(dbghelp_mutex);
    SymCleanup(session());
  }

  HANDLE session() { return this; }  // Any unique value serves.

  Definition definition_at(std::uint64_t function_start) override {
    const std::lock_guard lock(dbghelp_mutex);
    return {line_at(kBase + function_start)};
  }

  std::vector<InlineFrame> frames_at(std::uint64_t address) override {
    const std::lock_guard lock(dbghelp_mutex);
    std::vector<InlineFrame> frames = inlined_at(kBase + address);
    frames.push_back({"", line_at(kBase + address)});
    return frames;
  }

 private:
  SourceLine line_at(DWORD64 address) {
    IMAGEHLP_LINEW64 line{sizeof line};
    DWORD offset = 0;
    if (!SymGetLineFromAddrW64(session(), address, &offset, &line)) return {};
    return {narrow(line.FileName), line.LineNumber};
  }

  std::vector<InlineFrame> inlined_at(DWORD64 address) {
    static auto* const count =
        optional_function<DWORD WINAPI(HANDLE, DWORD64)>("SymAddrIncludeInlineTrace");
    static auto* const query =
        optional_function<BOOL WINAPI(HANDLE, DWORD64, DWORD, DWORD64, DWORD64, DWORD*, DWORD*)>(
            "SymQueryInlineTrace");
    static auto* const name_of =
        optional_function<BOOL WINAPI(HANDLE, DWORD64, ULONG, DWORD64*, SYMBOL_INFO*)>(
            "SymFromInlineContext");
    static auto* const line_of =
        optional_function<BOOL WINAPI(HANDLE, DWORD64, ULONG, DWORD64, DWORD*, IMAGEHLP_LINEW64*)>(
            "SymGetLineFromInlineContextW");
    std::vector<InlineFrame> frames;
    if (!count || !query || !name_of || !line_of) return frames;
    const DWORD depth = count(session(), address);
    DWORD context = 0;
    DWORD index = 0;
    if (depth == 0 || !query(session(), address, 0, address, address, &context, &index)) return {};
    for (DWORD i = 0; i < depth; ++i) {
      SYMBOL_INFO_PACKAGE symbol{{sizeof(SYMBOL_INFO)}};
      symbol.si.MaxNameLen = MAX_SYM_NAME;
      DWORD64 distance = 0;
      if (!name_of(session(), address, context + i, &distance, &symbol.si)) continue;
      frames.push_back({symbol.si.Name});
      IMAGEHLP_LINEW64 line{sizeof line};
      DWORD offset = 0;
      if (line_of(session(), address, context + i, 0, &offset, &line)) {
        frames.back().at = {narrow(line.FileName), line.LineNumber};
      }
    }
    return frames;
  }
};

BOOL CALLBACK collect(SYMBOL_INFO* symbol, ULONG /*size*/, void* opaque) {
  auto& contents = *static_cast<PdbContents*>(opaque);
  const std::uint64_t address = symbol->Address - kBase;
  if (symbol->Tag == kPublicTag) contents.publics.push_back({address, 0, symbol->Name});
  if (symbol->Tag == kFunctionTag) {
    contents.procedures.push_back({address, symbol->Size, symbol->Name});
  }
  return TRUE;
}

}  // namespace

PdbContents read_pdb(const Image& image, const std::string& path) {
  auto lines = std::make_unique<DbgHelpLines>();
  const std::lock_guard lock(dbghelp_mutex);
  const DWORD options = SYMOPT_LOAD_LINES | SYMOPT_EXACT_SYMBOLS | SYMOPT_FAIL_CRITICAL_ERRORS |
                        SYMOPT_NO_PROMPTS | SYMOPT_IGNORE_NT_SYMPATH;
  SymSetOptions(options);
  HANDLE session = lines->session();
  IMAGEHLP_MODULEW64 module{sizeof module};
  if (!SymInitializeW(session, wide(folder_of(path)).c_str(), FALSE) ||
      SymLoadModuleExW(session, nullptr, wide(image.path).c_str(), nullptr, kBase, 0, nullptr, 0) ==
          0 ||
      !SymGetModuleInfoW64(session, kBase, &module)) {
    return {PdbContents::Status::kUnreadable};
  }
  // DbgHelp compares the GUID and the age, but does not say why it refuses a file.
  if (module.SymType != SymPdb || module.PdbUnmatched) return {PdbContents::Status::kRefused};

  PdbContents contents{PdbContents::Status::kRead};
  SymEnumSymbols(session, kBase, "*", collect, &contents);
  // The first pass hides the public symbols that have a procedure.
  PdbContents second;
  SymSetOptions(options | SYMOPT_PUBLICS_ONLY);
  SymEnumSymbols(session, kBase, "*", collect, &second);
  SymSetOptions(options);
  contents.publics.insert(contents.publics.end(), second.publics.begin(), second.publics.end());
  // Wine's DbgHelp takes another build's file, and then finds nothing in it.
  if (contents.procedures.empty() && contents.publics.empty())
    return {PdbContents::Status::kRefused};
  contents.lines = std::move(lines);
  return contents;
}

void undecorate(std::vector<PdbSymbol>& symbols) {
  const std::lock_guard lock(dbghelp_mutex);
  std::string text(1 << 16, '\0');
  for (PdbSymbol& symbol : symbols) {
    if (!symbol.name.starts_with('?')) continue;
    const DWORD size = UnDecorateSymbolName(
        symbol.name.c_str(), text.data(), static_cast<DWORD>(text.size()), UNDNAME_NO_MS_KEYWORDS);
    if (size != 0) symbol.name.assign(text, 0, size);
  }
}

}  // namespace ticktree::symbolizer
