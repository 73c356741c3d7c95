// The one table of recording options: what `ticktree run` accepts, and the variable through which
// each reaches the runtime. The command line, its help, the environment twins, `doctor` and the
// runtime's settings all read it, so a new option is one row here and the code that acts on it.
#pragma once

#include <stddef.h>

namespace ticktree::format {

struct RecordingOption {
  enum Kind {
    kFlag,    // Its variable is 1, on, yes or true; or 0, off, no or false.
    kChoice,  // One of the words in `value`. The first is the default.
    kText,
    kList,  // Repeats; its variable joins the items with ';'.
    kRule,  // A collector rule. `run` gathers all rules in the file that TICKTREE_RULES names.
  };
  // The library that has to be in the program for it, beside the core.
  enum Library { kCore, kHeap, kWaits, kImports };

  const char* name;
  const char* variable;
  Kind kind;
  const char* value;  // For the help: "SIZE", or a choice's words as "auto|tsc|os".
  const char* help;
  Library library = kCore;
  const char* instead_on_windows = nullptr;  // If Windows lacks it, what to use there.
};

// clang-format off
inline constexpr RecordingOption kRecordingOptions[] = {
    {"--mode", "TICKTREE_MODE", RecordingOption::kChoice, "trace|summary|flight|off|standby",
     "Keep every call (the default), totals only, the recent past, or nothing: for good, or until `attach`"},
    {"--max-size", "TICKTREE_MAX_SIZE", RecordingOption::kText, "SIZE",
     "The most disk to take (8G; in flight mode 16M)"},
    {"--keep-slowest", "TICKTREE_KEEP_SLOWEST", RecordingOption::kText, "FUNCTION:N",
     "Keep totals, and its N slowest calls in full"},
    {"--clock", "TICKTREE_CLOCK", RecordingOption::kChoice, "auto|tsc|os",
     "The processor's counter, or the slower OS clock"},
    {"--adaptive", "TICKTREE_ADAPTIVE", RecordingOption::kFlag, "",
     "Count and sample hot, tiny functions instead of timing them: nearly native speed"},
    {"--adaptive-exact", "TICKTREE_ADAPTIVE_EXACT", RecordingOption::kFlag, "",
     "The same, but patch no code, which is slower"},
    {"--sampler", "TICKTREE_SAMPLER", RecordingOption::kChoice, "auto|perf|timer|off",
     "Where samples come from; auto takes the best that is allowed"},
    {"--sample-event", "TICKTREE_SAMPLE_EVENT", RecordingOption::kText, "NAME",
     "Also sample by a perf event, such as page-faults or cache-misses", RecordingOption::kCore,
     "Windows has no perf events."},
    {"--memory", "TICKTREE_MEMORY", RecordingOption::kFlag, "",
     "Follow malloc and operator new too", RecordingOption::kHeap},
    {"--leaks", "TICKTREE_LEAKS", RecordingOption::kFlag, "",
     "Follow the heap, and tell lost blocks from reachable ones at exit", RecordingOption::kHeap,
     "--memory shows what was not freed at exit."},
    {"--imports", "TICKTREE_IMPORTS", RecordingOption::kList, "PATTERN",
     "Time calls to these functions of libraries; none may take over 4 KiB by value",
     RecordingOption::kImports},
    {"--exports", "TICKTREE_EXPORTS", RecordingOption::kList, "LIBRARY",
     "Time every call into this library", RecordingOption::kImports},
    {"--args", "TICKTREE_ARGS", RecordingOption::kList, "PATTERN",
     "Record these functions' arguments and results: NAME, 'NAME(key, request->id)', or without debug "
     "data 'NAME(_, sql: text) -> int'", RecordingOption::kCore, "TICKTREE_TEXT logs a string by hand."},
    {"--waits", "TICKTREE_WAITS", RecordingOption::kFlag, "",
     "Tell running from blocked time; see locks and file activity", RecordingOption::kWaits,
     "--imports 'Wait*' times the calls that wait."},
    {"--paused", "TICKTREE_PAUSED", RecordingOption::kFlag, "",
     "Collect nothing until ticktree_resume() or `ticktree resume`"},
    {"--no-children", "TICKTREE_NO_CHILDREN", RecordingOption::kFlag, "",
     "Record the first process alone"},
    {"--snapshot-signal", "TICKTREE_SNAPSHOT_SIGNAL", RecordingOption::kText, "SIGNAL",
     "Save a snapshot on this signal, such as USR2", RecordingOption::kCore,
     "Use `ticktree snapshot PID`."},
    {"--collect", "TICKTREE_COLLECT", RecordingOption::kRule, "PATTERN",
     "Collect this function or region, and all beneath it"},
    {"--skip", "TICKTREE_SKIP", RecordingOption::kRule, "PATTERN",
     "Leave out this function or region, with all beneath it"},
    {"--hide", "TICKTREE_HIDE", RecordingOption::kRule, "PATTERN",
     "Fold this function alone into its caller; also file:GLOB, module:GLOB"},
    {"--default", "TICKTREE_DEFAULT", RecordingOption::kRule, "on|off",
     "Whether to collect where no rule says"},
    {"--rules", "TICKTREE_RULES", RecordingOption::kRule, "FILE",
     "Read collector rules from a file"},
};
// clang-format on

// The variables that are no recording option's twin. Only `run` and `attach` set the last three.
constexpr const char* kOutputVariable = "TICKTREE_OUTPUT";
constexpr const char* kRawFolderVariable = "TICKTREE_RAW_FOLDER";
constexpr const char* kPlanVariable = "TICKTREE_PLAN";
constexpr const char* kLauncherVariable = "TICKTREE_LAUNCHER";  // Its process id.

// Where MPI and Slurm give a process its rank, in the order of preference.
inline constexpr const char* kRankVariables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                                 "SLURM_PROCID"};

// A row of the table, given as "--mode". A name that is not in the table does not compile.
class OptionName {
 public:
  consteval OptionName(const char* name) {  // NOLINT(google-explicit-constructor)
    while (!is_same(kRecordingOptions[index_].name, name)) ++index_;
  }
  constexpr const RecordingOption& operator*() const { return kRecordingOptions[index_]; }
  constexpr const RecordingOption* operator->() const { return &kRecordingOptions[index_]; }

 private:
  static constexpr bool is_same(const char* left, const char* right) {
    for (; *left && *left == *right; ++left) ++right;
    return *left == *right;
  }

  size_t index_ = 0;
};

constexpr const char* variable_of(OptionName option) { return option->variable; }

}  // namespace ticktree::format
