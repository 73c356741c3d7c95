#include "runtime/lifecycle/variables.h"

#include "runtime/base/debug_log.h"
#include "runtime/features/arguments/captures.h"
#include "runtime/features/snapshot/snapshot.h"
#include "runtime/hooks/code_edit.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/sites/plan.h"
#include "trace/format/recording_options.h"
#include "trace/format/sizes.h"

#ifdef TICKTREE_HAS_FOREIGN_CALLS
extern "C" __attribute__((weak, visibility("default"))) const char ticktree_waits_library_[];
extern "C" __attribute__((weak, visibility("default"))) const char ticktree_imports_library_[];
#endif

#ifndef _WIN32
// Linked into a module by `ticktree cc --standby`.
extern "C" __attribute__((weak, visibility("default"))) const char ticktree_standby_default_[];
#endif

namespace ticktree::runtime {
namespace {

#ifdef _WIN32
constexpr bool is_built_for_standby() { return false; }
#else
bool is_built_for_standby() { return ticktree_standby_default_; }
#endif

using format::variable_of;

#ifdef _WIN32
constexpr const char* kHeapAdvice = "Windows has no leak scan; use TICKTREE_MEMORY alone";
constexpr const char* kSignalAdvice = "Windows has no signals; use `ticktree snapshot PID`";
#else
constexpr const char* kHeapAdvice =
    "it needs a dynamically linked program, and `ticktree run` or -lticktree_heap";
constexpr const char* kSignalAdvice = "use a signal that can be caught, such as USR2";
#endif

void reject(const char* name, const char* advice) {
  char line[512];
  TextBuilder(line) << "ticktree: ignoring " << name << "=" << text_of(setting(name), 200) << ": "
                    << advice << ".\n";
  os::warn(line);
  DebugLog() << "ignoring " << name;
  ++settings.rejected;
}

// The position of the variable's value among the option's choices; 0 if it has none.
size_t choose(format::OptionName option) {
  const char* value = setting(option->variable);
  if (!value) return 0;
  const char* rest = option->value;
  for (size_t position = 0; *rest; ++position) {
    char choice[32] = {};
    for (size_t size = 0; *rest && *rest++ != '|';) choice[size++] = rest[-1];
    if (equals_ignoring_case(value, choice)) return position;
  }
  char advice[128];
  TextBuilder(advice) << "use one of " << option->value;
  reject(option->variable, advice);
  return 0;
}

bool is_on(const char* name) {
  const bool value = peek_flag(name, false);
  if (setting(name) && value != peek_flag(name, true)) reject(name, "use 1 or 0");
  return value;
}

void check_heap_flag(const char* name) {
  if (is_on(name) && !os::has_heap_library()) reject(name, kHeapAdvice);
}

#ifdef TICKTREE_HAS_FOREIGN_CALLS
void read_foreign_settings() {
  const bool is_wanted = is_on(variable_of("--waits"));
  settings.follows_waits = is_wanted && ticktree_waits_library_;
  if (settings.follows_waits) journal_property("waits", text_of("1"));
  if (is_wanted && !settings.follows_waits)
    reject(variable_of("--waits"), "it needs a dynamically linked program, and `ticktree run`");
  if (ticktree_imports_library_) {
    journal_property("imports", text_of(setting(variable_of("--imports"))));
    journal_property("exports", text_of(setting(variable_of("--exports"))));
  }
  static const char* const choices[] = {variable_of("--imports"), variable_of("--exports")};
  for (const char* name : choices) {
    if (setting(name) && !ticktree_imports_library_)
      reject(name, "it needs a dynamically linked program, and `ticktree run`");
  }
}
#else
void read_foreign_settings() {
  if (is_on(variable_of("--waits"))) reject(variable_of("--waits"), "it needs Linux on x86-64");
#ifdef _WIN64
  journal_property("imports", text_of(setting(variable_of("--imports"))));
  journal_property("exports", text_of(setting(variable_of("--exports"))));
#else
  static const char* const choices[] = {variable_of("--imports"), variable_of("--exports")};
  for (const char* name : choices) {
    if (setting(name)) reject(name, "it needs an x86-64 program");
  }
#endif
}
#endif

// The host may change its folder. One that has been deleted has no name, and the path stays
// relative.
TextBuilder& make_absolute(TextBuilder&& path, const char* given) {
  char folder[os::kMaxPath];
  const size_t size = os::read_current_folder(folder, sizeof folder);
  if (size && (!given || !os::is_absolute(given))) path << Text{folder, size} << "/";
  return path << given;
}

void read_paths() {
  const char* chosen = setting(format::kOutputVariable);
  settings.output_is_chosen = chosen;
  if (chosen) {
    make_absolute(TextBuilder(settings.output), chosen);
  } else {
    make_absolute(TextBuilder(settings.output), nullptr) << os::program_name() << ".ticks";
  }
  TextBuilder(settings.raw_folder) << setting(format::kRawFolderVariable);
  if (const char* log = setting("TICKTREE_DEBUG_LOG"))
    make_absolute(TextBuilder(settings.debug_log), log);
}

void read_max_size() {
  const bool flight = settings.mode == format::Mode::kFlight;
  settings.max_size = flight ? format::kDefaultFlightSize : format::kDefaultMaxSize;
  const char* text = setting(variable_of("--max-size"));
  if (!text) return;
  const uint64_t size = format::parse_size(text);
  if (size >= format::kSmallestMaxSize) {
    settings.max_size = size;
  } else {
    reject(variable_of("--max-size"), "use a size of 1M or more, such as 500M or 2G");
  }
}

void read_sampling() {
  settings.sampler = static_cast<Sampler>(choose("--sampler"));
  const char* const name = setting(variable_of("--sample-event"));
  if (!name) return;
  for (const format::SampleEvent& event : format::kSampleEvents) {
    if (equals_ignoring_case(name, event.name)) settings.sample_event = &event;
  }
  if (!settings.sample_event || settings.sampler == Sampler::kOff)
    reject(variable_of("--sample-event"), "use an event such as page-faults, with the sampler on");
}

// Readers parse the rules; the runtime only carries them.
void carry_rules() {
  settings.has_rules = setting(variable_of("--rules")) || setting(variable_of("--collect")) ||
                       setting(variable_of("--skip"));
  if (const char* path = setting(variable_of("--rules"))) {
    const Text rules = load_file(path);
    if (rules.data && rules.size <= format::kMaxTextBytes) {
      journal_property("rules", rules);
    } else {
      reject(variable_of("--rules"), "it must name a readable file of at most 96K");
    }
    release_file(rules);
  }
  const uint32_t rejected = settings.rejected;
  choose("--default");
  if (settings.rejected == rejected)
    journal_property("default", text_of(setting(variable_of("--default"))));
  journal_property("collect", text_of(setting(variable_of("--collect"))));
  journal_property("skip", text_of(setting(variable_of("--skip"))));
  journal_property("hide", text_of(setting(variable_of("--hide"))));
}

void describe_process() {
  char text[os::kMaxPath];
  journal_property("command", {text, os::read_command_line(text, sizeof text)});
  journal_property("program", os::program_name());
  journal_property("host", {text, os::read_host_name(text, sizeof text)});
  for (const char* name : format::kRankVariables) {
    if (setting(name)) return journal_property("rank", text_of(setting(name)));
  }
}

// Under a launcher, that is every process but the one that it started.
bool is_unwanted_child() {
  const char* const launcher =
      settings.skips_children ? setting(format::kLauncherVariable) : nullptr;
  char parent[16];
  TextBuilder(parent) << os::parent_process_id();
  return launcher && !(text_of(launcher) == text_of(parent));
}

// The choices of --mode that follow those of format::Mode.
constexpr size_t kOffMode = 3;
constexpr size_t kStandbyMode = 4;

size_t read_mode() {
  const bool is_default = !setting(variable_of("--mode")) && !settings.raw_folder[0];
  return is_default && is_built_for_standby() ? kStandbyMode : choose("--mode");
}

}  // namespace

Silence read_settings() {
  read_paths();
  DebugLog() << "loaded into " << os::program_name();
  const bool keeps_code = is_on(variable_of("--adaptive-exact"));
  settings.may_patch = kCanPatch && !keeps_code;
  settings.skips_children = is_on(variable_of("--no-children"));
  const size_t mode = read_mode();
  if (mode == kOffMode || is_unwanted_child()) return kOff;
  if (mode == kStandbyMode) return kStandby;
  settings.mode = static_cast<format::Mode>(mode);
  read_max_size();
  const size_t clock = choose("--clock");
  settings.wants_counter = clock == 1;
  settings.wants_os_clock = clock == 2;
  settings.starts_paused = is_on(variable_of("--paused"));
  settings.mutes = is_on(variable_of("--adaptive")) || keeps_code;
  settings.patches = settings.mutes && settings.may_patch;
  const char* signal = setting(variable_of("--snapshot-signal"));
  if (signal && !os::call_on_signal(signal, [](int) { take_snapshot(nullptr); }))
    reject(variable_of("--snapshot-signal"), kSignalAdvice);

  const char* plan = setting(format::kPlanVariable);
  load_plan(plan);
  if (plan) {
    journal_property("keep_slowest", text_of(setting(variable_of("--keep-slowest"))));
  } else if (setting(variable_of("--keep-slowest"))) {
    reject(variable_of("--keep-slowest"), "it needs `ticktree run`, which resolves the name");
  }
#ifdef TICKTREE_HAS_FENTRY
  load_captures();
#endif
  if (!plan && setting(variable_of("--args")))
    reject(variable_of("--args"), "it needs `ticktree run`, which reads the debug data");
  check_heap_flag(variable_of("--memory"));
  check_heap_flag(variable_of("--leaks"));
  read_foreign_settings();
  read_sampling();
  carry_rules();
  describe_process();
  return kNotSilent;
}

}  // namespace ticktree::runtime
