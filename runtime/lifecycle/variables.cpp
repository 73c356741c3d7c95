#include "runtime/lifecycle/variables.h"

#include "runtime/base/debug_log.h"
#include "runtime/features/snapshot/snapshot.h"
#include "runtime/hooks/code_edit.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/sites/plan.h"
#include "trace/format/sizes.h"

#ifdef TICKTREE_HAS_FOREIGN_CALLS
extern "C" __attribute__((weak, visibility("default"))) const char ticktree_waits_library_[];
extern "C" __attribute__((weak, visibility("default"))) const char ticktree_imports_library_[];
#endif

namespace ticktree::runtime {
namespace {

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

// The position of the variable's value among `choices`; 0 if it has none.
template <size_t kCount>
size_t choose(const char* name, const char* const (&choices)[kCount], const char* advice) {
  const char* value = setting(name);
  if (!value) return 0;
  for (size_t i = 0; i < kCount; ++i) {
    if (equals_ignoring_case(value, choices[i])) return i;
  }
  reject(name, advice);
  return 0;
}

bool is_on(const char* name) { return choose(name, kFlagWords, "use 1 or 0") % 2; }

void check_heap_flag(const char* name) {
  if (is_on(name) && !os::has_heap_library()) reject(name, kHeapAdvice);
}

#ifdef TICKTREE_HAS_FOREIGN_CALLS
void read_foreign_settings() {
  const bool is_wanted = is_on("TICKTREE_WAITS");
  settings.follows_waits = is_wanted && ticktree_waits_library_;
  if (settings.follows_waits) journal_property("waits", text_of("1"));
  if (is_wanted && !settings.follows_waits)
    reject("TICKTREE_WAITS", "it needs a dynamically linked program, and `ticktree run`");
  if (ticktree_imports_library_) {
    journal_property("imports", text_of(setting("TICKTREE_IMPORTS")));
    journal_property("exports", text_of(setting("TICKTREE_EXPORTS")));
  }
  static const char* const choices[] = {"TICKTREE_IMPORTS", "TICKTREE_EXPORTS"};
  for (const char* name : choices) {
    if (setting(name) && !ticktree_imports_library_)
      reject(name, "it needs a dynamically linked program, and `ticktree run`");
  }
}
#else
void read_foreign_settings() {
  if (is_on("TICKTREE_WAITS")) reject("TICKTREE_WAITS", "it needs Linux on x86-64");
#ifdef _WIN64
  journal_property("imports", text_of(setting("TICKTREE_IMPORTS")));
  journal_property("exports", text_of(setting("TICKTREE_EXPORTS")));
#else
  static const char* const choices[] = {"TICKTREE_IMPORTS", "TICKTREE_EXPORTS"};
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
  const char* chosen = setting("TICKTREE_OUTPUT");
  settings.output_is_chosen = chosen;
  if (chosen) {
    make_absolute(TextBuilder(settings.output), chosen);
  } else {
    make_absolute(TextBuilder(settings.output), nullptr) << os::program_name() << ".ticks";
  }
  TextBuilder(settings.raw_folder) << setting("TICKTREE_RAW_FOLDER");
  if (const char* log = setting("TICKTREE_DEBUG_LOG"))
    make_absolute(TextBuilder(settings.debug_log), log);
}

void read_max_size() {
  const bool flight = settings.mode == format::Mode::kFlight;
  settings.max_size = flight ? format::kDefaultFlightSize : format::kDefaultMaxSize;
  const char* text = setting("TICKTREE_MAX_SIZE");
  if (!text) return;
  const uint64_t size = format::parse_size(text);
  if (size >= format::kSmallestMaxSize) {
    settings.max_size = size;
  } else {
    reject("TICKTREE_MAX_SIZE", "use a size of 1M or more, such as 500M or 2G");
  }
}

// Readers parse the rules; the runtime only carries them.
void carry_rules() {
  settings.has_rules =
      setting("TICKTREE_RULES") || setting("TICKTREE_COLLECT") || setting("TICKTREE_SKIP");
  if (const char* path = setting("TICKTREE_RULES")) {
    const Text rules = load_file(path);
    if (rules.data && rules.size <= format::kMaxTextBytes) {
      journal_property("rules", rules);
    } else {
      reject("TICKTREE_RULES", "it must name a readable file of at most 96K");
    }
  }
  if (choose("TICKTREE_DEFAULT", {"", "on", "off"}, "use on or off"))
    journal_property("default", text_of(setting("TICKTREE_DEFAULT")));
  journal_property("collect", text_of(setting("TICKTREE_COLLECT")));
  journal_property("skip", text_of(setting("TICKTREE_SKIP")));
  journal_property("hide", text_of(setting("TICKTREE_HIDE")));
}

void describe_process() {
  char text[os::kMaxPath];
  journal_property("command", {text, os::read_command_line(text, sizeof text)});
  journal_property("program", os::program_name());
  journal_property("host", {text, os::read_host_name(text, sizeof text)});
  static const char* const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                               "SLURM_PROCID"};
  for (const char* name : rank_variables) {
    if (setting(name)) return journal_property("rank", text_of(setting(name)));
  }
}

}  // namespace

void read_settings() {
  read_paths();
  DebugLog() << "loaded into " << os::program_name();
  settings.mode = static_cast<format::Mode>(
      choose("TICKTREE_MODE", {"trace", "summary", "flight"}, "use trace, summary or flight"));
  read_max_size();
  const size_t clock = choose("TICKTREE_CLOCK", {"auto", "tsc", "os"}, "use auto, tsc or os");
  settings.wants_counter = clock == 1;
  settings.wants_os_clock = clock == 2;
  settings.starts_paused = is_on("TICKTREE_PAUSED");
  const bool keeps_counts = is_on("TICKTREE_ADAPTIVE_EXACT");
  settings.mutes = is_on("TICKTREE_ADAPTIVE") || keeps_counts;
  settings.patches = settings.mutes && !keeps_counts && arch::kCanPatch;
  const char* signal = setting("TICKTREE_SNAPSHOT_SIGNAL");
  if (signal && !os::call_on_signal(signal, [](int) { take_snapshot(nullptr); }))
    reject("TICKTREE_SNAPSHOT_SIGNAL", kSignalAdvice);

  const char* plan = setting("TICKTREE_PLAN");
  if (plan) load_plan(plan);
  if (plan) {
    journal_property("keep_slowest", text_of(setting("TICKTREE_KEEP_SLOWEST")));
  } else if (setting("TICKTREE_KEEP_SLOWEST")) {
    reject("TICKTREE_KEEP_SLOWEST", "it needs `ticktree run`, which resolves the name");
  }
  check_heap_flag("TICKTREE_MEMORY");
  check_heap_flag("TICKTREE_LEAKS");
  read_foreign_settings();
  carry_rules();
  describe_process();
}

}  // namespace ticktree::runtime
