#include "recorder/arguments/capture_planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "recorder/arguments/calling_convention.h"
#include "recorder/arguments/passed_places.h"
#include "trace/error.h"
#include "trace/format/payload.h"

namespace ticktree::recorder {
namespace {

using format::Reading;

auto writer_to(std::string& bytes) {
  return format::FieldWriter([&bytes](std::uint8_t byte) { bytes += static_cast<char>(byte); });
}

std::vector<Item> read_at_hook(std::vector<Item> items, const RegisterContents& contents) {
  for (Item& item : items) {
    const MaybeLocation value = translated(item.reading.value, contents);
    const MaybeLocation size = translated(item.reading.size, contents);
    item.reading = value && size ? Reading{item.reading.kind, *value, *size} : Reading();
  }
  return items;
}

bool stores_handles(const ArgumentRequest& request) {
  return request.choices &&
         std::ranges::count(*request.choices, ValueType::kHandle, &ValueChoice::type);
}

}  // namespace

CapturePlanner::CapturePlanner(const RecordingOptions& options)
    : options_(options), outcomes_(options.arguments.size()) {}

bool CapturePlanner::add_function(symbolizer::Module& module, const symbolizer::Function& symbol,
                                  const callgraph::Function& function, std::string& captures) {
  // As with rules, the last request that matches counts.
  bool is_planned = false;
  for (std::size_t i = outcomes_.size(); i--;) {
    const ArgumentRequest& request = options_.arguments[i];
    Outcome& outcome = outcomes_[i];
    if (!request.pattern.matches(function)) continue;
    try {
      if (!is_planned) captures += plan_function(request, module, symbol);
      is_planned = true;
      ++outcome.planned;
    } catch (const Error& error) {
      if (!outcome.failed++)
        outcome.first_failure = fmt::format("{}: {}", function.name, error.what());
    }
  }
  return is_planned;
}

std::string CapturePlanner::plan_function(const ArgumentRequest& request,
                                          symbolizer::Module& module,
                                          const symbolizer::Function& symbol) {
  if (!can_read_machine_code())
    throw Error(
        "this build of Ticktree records the arguments of library calls only. Install Zydis 4 "
        "(Debian: libzydis-dev), and build it again.");
  if (stores_handles(request))
    throw Error("only a library call's parameter can be a handle. Use '-> handle' for a result.");
  const std::optional<symbolizer::Prototype> described = module.prototype_at(symbol.start);
  if (!described && !request.is_typed())
    throw Error(
        "it has no debug data. Compile with -g, or give the types, as in 'NAME(_, key: text) -> "
        "int'.");
  const symbolizer::Prototype prototype = described ? *described : prototype_of(request);
  // What the request gets wrong is told even if no hook is found.
  argument_items(request, prototype, std::vector<Place>(prototype.parameters.size()));

  std::string captures;
  auto out = writer_to(captures);
  const auto add = [&](std::uint64_t return_address, bool is_exit, std::vector<Item> items) {
    if (items.empty()) return;
    const std::string capture = encode(std::move(items));
    out.number(2 * return_address + is_exit);
    out.text({capture.data(), capture.size()});
    filter_.insert(return_address % format::kHookFilterSize);
  };
  const std::string_view code = module.bytes_at(symbol.start).substr(0, symbol.size);
  if (symbol.clone_suffix.find(".cold") == std::string::npos) {
    const std::vector<EntrySite> sites = find_entry_sites(code, symbol.start);
    if (sites.empty())
      throw Error("no hook was found at its start. Compile it with `ticktree cc`.");
    for (const EntrySite& site : sites) {
      if (&site != sites.data() &&
          (!described || module.frames_at(site.return_address - 1).size() > 1))
        break;
      add(site.return_address, false,
          read_at_hook(argument_items(request, prototype, passed_places(symbol, prototype, site)),
                       site.passed));
    }
  }
  for (const ExitSite& site : find_exit_sites(code, symbol.start))
    add(site.return_address, true,
        read_at_hook(
            result_items(request, *prototype.result, returned_place(symbol, prototype, site)),
            site.returned));
  return captures;
}

void CapturePlanner::plan_import(const ArgumentRequest& request) {
  const symbolizer::Prototype prototype = prototype_of(request);
  const std::vector<Place> places = places_by_convention(prototype);
  std::vector<Item> results =
      result_items(request, *prototype.result, place_of_result(*prototype.result));
  for (Item& handle : handle_items(request, places)) results.push_back(std::move(handle));
  // The runtime takes the first that matches.
  imports_.insert(imports_.begin(),
                  {request.pattern.text(), encode(argument_items(request, prototype, places)),
                   encode(std::move(results))});
}

std::string CapturePlanner::encode(std::vector<Item> items) {
  if (items.empty()) return {};
  has_left_out_items_ |= items.size() > format::kMaxItems;
  items.resize(std::min(items.size(), format::kMaxItems));
  trace::Layout layout;
  for (const Item& item : items) layout.push_back(item.layout);
  std::string bytes;
  auto out = writer_to(bytes);
  out.numbers(layouts_.try_emplace(trace::encode_layout(layout), layouts_.size()).first->second,
              items.size());
  for (const Item& item : items) item.reading.encode(out);
  return bytes;
}

void CapturePlanner::finish(const callgraph::FunctionTable& seen, const Notify& notify) {
  const bool times_imports = options_.needs(format::RecordingOption::kImports);
  for (std::size_t i = 0; i < outcomes_.size(); ++i) {
    const ArgumentRequest& request = options_.arguments[i];
    const Outcome& outcome = outcomes_[i];
    const std::string& name = request.pattern.text();
    if (times_imports && request.is_typed()) {
      plan_import(request);
    } else if (!outcome.planned && outcome.failed) {
      throw Error("--args " + outcome.first_failure, Error::kWrongUsage);
    } else if (!outcome.planned) {
      const std::string advice = callgraph::suggest(name, seen);
      throw Error(
          fmt::format(
              "--args: no instrumented function of the program or its libraries matches \"{}\". {}",
              name,
              !advice.empty()      ? advice
              : request.is_typed() ? fmt::format("For a library call, add --imports {}.", name)
              : times_imports
                  ? fmt::format(
                        "For a library call, give the types, as in '{}(_, key: text) -> int'.",
                        name)
                  : "It may have been inlined. Give its qualified name, and run the program "
                    "itself, not a script."),
          Error::kWrongUsage);
    }
    if (outcome.failed)
      notify(fmt::format("--args leaves out {} of the functions that \"{}\" matches, such as {}",
                         outcome.failed, name, outcome.first_failure));
  }
  if (has_left_out_items_)
    notify(
        fmt::format("--args records only the first {} values of a call. Choose among them, as in "
                    "'NAME(key, size)'.",
                    format::kMaxItems));
}

std::vector<std::string> CapturePlanner::import_globs() const {
  std::vector<std::string> globs;
  globs.reserve(imports_.size());
  for (const Import& import : imports_) globs.push_back(import.glob);
  return globs;
}

std::string CapturePlanner::end_of_plan() const {
  std::string bytes;
  auto out = writer_to(bytes);
  const auto add_text = [&out](const std::string& text) { out.text({text.data(), text.size()}); };
  out.number(filter_.size());
  for (const std::uint64_t remainder : filter_) out.number(remainder);
  std::vector<const std::string*> in_order(layouts_.size());
  for (const auto& [layout, index] : layouts_) in_order[index] = &layout;
  out.number(in_order.size());
  for (const std::string* layout : in_order) add_text(*layout);
  out.number(imports_.size());
  for (const Import& import : imports_) {
    add_text(import.glob);
    add_text(import.entry);
    add_text(import.exit);
  }
  return bytes;
}

}  // namespace ticktree::recorder
