#include "trace/symbols.h"

#include <algorithm>

#include "trace/format/events.h"
#include "trace/format/fields.h"

namespace ticktree::trace {

Bytes encode(const SymbolTable& table) {
  Bytes bytes;
  format::FieldWriter out([&bytes](std::uint8_t byte) { bytes.push_back(byte); });
  const auto text = [&out](const std::string& string) { out.text({string.data(), string.size()}); };
  out.number(table.files.size());
  for (const std::string& file : table.files) text(file);
  out.number(table.modules.size());
  for (const SymbolTable::Module& module : table.modules) {
    out.numbers(module.problem);
    text(module.explanation);
  }
  out.number(table.functions.size());
  for (const SymbolTable::Function& function : table.functions) {
    text(function.name);
    text(function.signature);
    out.numbers(function.file, function.line, function.module, function.start, function.size,
                function.is_local);
  }
  out.number(table.sites.size());
  for (const SymbolTable::Site& site : table.sites)
    out.numbers(site.function, site.file, site.line);
  out.number(table.inlined.size());
  for (const auto& [site, body] : table.inlined) {
    out.number(site);
    text(body.name);
    out.numbers(body.file, body.line);
  }
  for (const SymbolTable::Function& function : table.functions) out.number(function.variant);
  return bytes;
}

std::optional<SymbolTable> decode_symbols(const Bytes& bytes) {
  format::FieldReader in(bytes.data(), bytes.size());
  const auto text = [&in] {
    const format::Text read = in.text();
    return std::string(read.data, read.size);
  };
  const auto below = [&in](std::size_t limit) {
    const std::uint64_t index = in.number();
    return static_cast<std::uint32_t>(index < limit ? index : in.fail());
  };
  const auto count = [&] {
    return below(std::min<std::size_t>(in.left(), 4 * format::kSiteLimit));
  };

  SymbolTable table;
  table.files.resize(count());
  for (std::string& file : table.files) file = text();
  table.modules.resize(count());
  for (SymbolTable::Module& module : table.modules)
    module = {static_cast<SymbolTable::Problem>(below(3)), text()};
  table.functions.resize(count());
  for (SymbolTable::Function& function : table.functions) {
    function = {text(),
                text(),
                below(table.files.size()),
                in.number32(),
                below(table.modules.size()),
                in.number(),
                in.number(),
                in.number() != 0};
  }
  table.sites.resize(count());
  for (SymbolTable::Site& site : table.sites)
    site = {below(table.functions.size() + 1), below(table.files.size()), in.number32()};
  for (std::uint32_t left = in.left() ? count() : 0; left; --left) {
    const std::uint32_t site = in.number32();
    table.inlined.insert({site, {text(), below(table.files.size()), in.number32()}});
  }
  for (SymbolTable::Function& function : table.functions) {
    if (in.left()) function.variant = static_cast<std::uint8_t>(in.number());
  }
  return in.ok() && !table.files.empty() ? std::optional(std::move(table)) : std::nullopt;
}

}  // namespace ticktree::trace
