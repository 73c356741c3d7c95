// Everything that can make a profile less than exact. Reports show those that occurred.
//
// The runtime counts in ProcessHeader::counters by position, and scripts read the names: add at the
// end, and never reorder or rename. `{}` in a message is the count, and `{one|many}` words that
// agree with it.
#pragma once

#include <stdint.h>

// clang-format off
#define TICKTREE_DIAGNOSTICS(ROW) \
  ROW(kRepairedFrames, "repaired_frames", kNote, \
      "{} {call was|calls were} left by an exception, longjmp or thread exit; {it|each} ends at its thread's next event") \
  ROW(kOpenFrames, "open_frames", kNote, \
      "{} {call|calls} had not returned when the recording ended, and {ends|end} with it") \
  ROW(kLostEvents, "lost_events", kLoss, \
      "{} {event|events} could not be written; free some disk space or descriptors, or raise `ulimit -f`") \
  ROW(kLostThreads, "lost_threads", kLoss, \
      "{} {thread was|threads were} not recorded, because memory ran out") \
  ROW(kUnmappedTrace, "unmapped_trace", kLoss, \
      "the trace file could not be mapped, so a crash or _exit loses each thread's last calls; record to a local disk with free space") \
  ROW(kTooManySites, "too_many_sites", kLoss, \
      "{} call {site was|sites were} past the limit; {its|their} calls count as (unknown)") \
  ROW(kGuessedFrames, "guessed_frames", kNote, \
      "{} call {site has|sites have} no unwind table, so {its|their} callers after an exception, longjmp or fiber switch are guessed; build with -fasynchronous-unwind-tables, except on 32-bit Windows") \
  ROW(kOsClock, "os_clock", kNote, \
      "the processor's counter is not steady here, so the slower OS clock was used") \
  ROW(kBadSetting, "bad_setting", kLoss, \
      "{} TICKTREE_* {variable was|variables were} not understood or {needs|need} `ticktree run`, and {was|were} ignored") \
  ROW(kUnclosedRegions, "unclosed_regions", kNote, \
      "{} {region was|regions were} not ended; {it|each} ends with the function or scope that began it") \
  ROW(kUnmatchedRegionEnds, "unmatched_region_ends", kNote, \
      "{} region {end|ends} had no region to end, and {was|were} ignored") \
  ROW(kCutNames, "cut_names", kNote, \
      "{} {name was|names were} longer than 1024 bytes, and {was|were} cut") \
  ROW(kDamagedChunks, "damaged_chunks", kLoss, \
      "{} {part|parts} of the trace {is|are} damaged, and {was|were} skipped") \
  ROW(kTruncated, "truncated", kLoss, \
      "the trace is cut short; copy it again from where it was recorded") \
  ROW(kMissingEvents, "missing_events", kLoss, \
      "{} {stretch|stretches} of calls {is|are} missing from the trace") \
  ROW(kUnbalancedEvents, "unbalanced_events", kLoss, \
      "{} {event|events} did not nest or {was|were} over 4,194,304 calls deep, and {was|were} skipped") \
  ROW(kUnnamedModules, "unnamed_modules", kLoss, \
      "{} {module|modules} gave no names, so {its|their} functions are shown by address") \
  ROW(kModulesWithoutLines, "modules_without_lines", kNote, \
      "{} {module|modules} gave no files and lines") \
  ROW(kTreeOverflow, "tree_overflow", kNote, \
      "the call tree reached its size limit; {} {call is|calls are} listed flat under (overflow)") \
  ROW(kUnmatchedRules, "unmatched_rules", kLoss, \
      "{} {rule matches|rules match} nothing that was recorded") \
  ROW(kTimelineStopped, "timeline_stopped", kNote, \
      "the trace reached its size limit or filled the disk, and went on as a summary") \
  ROW(kRecentPastOnly, "recent_past_only", kNote, \
      "this is a flight recording: earlier calls were overwritten, and are not counted") \
  ROW(kOverSizeLimit, "over_size_limit", kNote, \
      "the trace is {} {byte|bytes} over its size limit, which is too small for this many threads and functions") \
  ROW(kStillRecording, "still_recording", kNote, \
      "{} {process was|processes were} still running; this is what {it|they} had done so far") \
  ROW(kLongerThanRing, "longer_than_ring", kNote, \
      "{} of the slowest calls {was|were} longer than the ring, so only {its end is|their ends are} kept; raise --max-size") \
  ROW(kUnrecordedProcesses, "unrecorded_processes", kLoss, \
      "{} {process|processes} could not write a trace at all; check the free space and descriptors, and that a child which changes its user or its root can still write to the trace's folder") \
  ROW(kHeapNotFollowed, "heap_not_followed", kLoss, \
      "malloc was not followed in {} {process, which has|processes, which have} a sanitizer or a malloc of {its|their} own; drop the sanitizer, link ticktree_heap before the allocator, or report its blocks with ticktree_heap_alloc") \
  ROW(kShortenedChains, "shortened_chains", kNote, \
      "{} allocation {stack was|stacks were} past the limit, and {keeps only its|keep only their} innermost frame") \
  ROW(kUnmatchedTagEnds, "unmatched_tag_ends", kNote, \
      "{} memory tag {end|ends} had no tag to end, and {was|were} ignored") \
  ROW(kBlocksUnknown, "blocks_unknown", kNote, \
      "{} {process|processes} did not keep every event, so allocations are counted but peaks, tags and leaks are not known; record with --mode trace and a --max-size that fits") \
  ROW(kDoubleFrees, "double_frees", kLoss, \
      "{} {block was|blocks were} freed twice; `ticktree memory` shows where") \
  ROW(kUnknownFrees, "unknown_frees", kLoss, \
      "{} {free was of an address that was|frees were of addresses that were} not allocated; `ticktree memory` shows where") \
  ROW(kUnseenFrees, "unseen_frees", kNote, \
      "{} {block was|blocks were} allocated again with no free in between, and {counts|count} as freed then") \
  ROW(kMutedFunctions, "muted_functions", kNote, \
      "{} hot, tiny {function was|functions were} muted: counted, and not timed call by call. Samples give {its|their} time; without any, {its|their} callers have it") \
  ROW(kPatchedCalls, "patched_calls", kNote, \
      "the hooks of muted functions were patched away, so their counts (marked +) are lower bounds; --adaptive-exact keeps them exact") \
  ROW(kCodeNotWritable, "code_not_writable", kNote, \
      "the program's code could not be patched, so muted calls still reach the hooks and cost more") \
  ROW(kRefusedHooks, "refused_hooks", kLoss, \
      "code built with /Gh alone was not recorded, because its returns cannot be redirected under shadow stacks (CET) or in a 32-bit program; add /GH") \
  ROW(kCoarseWaits, "coarse_waits", kNote, \
      "{} {thread was|threads were} refused context-switch records, so {its|their} blocked and preempted times are estimated from processor time, and short ones are missed; allow perf_event_open (kernel.perf_event_paranoid 2 or less), or raise `ulimit -l`") \
  ROW(kEstimatedWaits, "estimated_waits", kNote, \
      "{} {stretch|stretches} between calls had over 500 context switches, so {its|their} split into blocked and preempted time is estimated") \
  ROW(kLeftAlone, "left_alone", kNote, \
      "some chosen functions were not timed, because they return twice, look at their caller or could not be redirected") \
  ROW(kLinesUnknown, "lines_unknown", kLoss, \
      "{} {process|processes} did not keep every event, so {its|their} line times are missing or cut short; record with --mode trace and a --max-size that fits") \
  ROW(kUnmatchedChoices, "unmatched_choices", kLoss, \
      "{} {pattern|patterns} of --imports or --exports chose no call that was made; `nm -DCu` lists a program's imports, and `ldd` its libraries") \
  ROW(kRepeatedProcesses, "repeated_processes", kNote, \
      "{} {process is|processes are} in more than one of the traces, and {counts|count} once") \
  ROW(kPartlyMeasured, "partly_measured", kNote, \
      "{} {process was|processes were} recorded without the --memory or --waits that others had, so {its|their} allocations or waits count as none") \
  ROW(kSlicesTooDeep, "slices_too_deep", kLoss, \
      "{} {slice is|slices are} nested deeper than Perfetto can show, and left out of this export; the other formats have every call") \
  ROW(kScanSkipped, "scan_skipped", kLoss, \
      "{} {process|processes} could not be scanned for leaks: a signal handler had interrupted the allocator, or memory or /proc was not to be had") \
  ROW(kStoppedThread, "stopped_thread", kLoss, \
      "{} {process|processes} stopped recording early, because a thread was suspended, killed or stuck inside the runtime; stop threads with SuspendThread or TerminateThread, imported by name") \
  ROW(kUnseenMemory, "unseen_memory", kNote, \
      "{} {process|processes} held far more memory than the heap that was tracked: it comes from mmap, an allocator of the program's own, or large static arrays or stacks; report such an allocator's blocks with ticktree_heap_alloc, or build with the system's malloc") \
  ROW(kNotSampled, "not_sampled", kNote, \
      "{} {process was|processes were} not sampled, so the times of tiny functions come from their stamps alone, and are rough") \
  ROW(kUnsampledThreads, "unsampled_threads", kNote, \
      "{} {thread was|threads were} not sampled to the end, for a small signal stack, a new seccomp filter or a limit on timers; {its|their} times come from stamps alone") \
  ROW(kPerfRefused, "perf_refused", kNote, \
      "perf_event_open was refused, so samples come from the timer, which takes fewer; allow it with kernel.perf_event_paranoid 2 or less") \
  ROW(kEventRefused, "event_refused", kLoss, \
      "--sample-event was not counted in {} {thread|threads}: it needs kernel.perf_event_paranoid 2 or less, and for a hardware event a machine that offers its counters") \
  ROW(kShortenedSamples, "shortened_samples", kNote, \
      "{} {sample was|samples were} past the limit of distinct stacks, and {keeps only its|keep only their} innermost function; raise --max-size") \
  ROW(kUnpatchedHooks, "unpatched_hooks", kNote, \
      "{} {call|calls} of a hook {has|have} a form that cannot be patched, so {its|their} muted calls cost more") \
  ROW(kSharedCounts, "shared_counts", kNote, \
      "muted functions are counted by caller and not by path, so counts marked ~ were shared out between paths; those of functions and edges are exact") \
  ROW(kOnlySamples, "only_samples", kNote, \
      "{} {process has|processes have} no hooks, so this profile comes from samples and has no counts; rebuild with `ticktree cc` for those") \
  ROW(kIdleThreads, "idle_threads", kNote, \
      "{} {thread|threads} made no call and hardly ran while `attach` was recording, and {is|are} not shown") \
  ROW(kDetachedEarly, "detached_early", kLoss, \
      "the trace could not be written any more, so the program went back to standby early; free some disk space, or attach with --mode summary") \
  ROW(kHooksNotRestored, "hooks_not_restored", kLoss, \
      "the program has forbidden changes to its code since {} {hook was|hooks were} patched away, so those calls are missing; start it with TICKTREE_ADAPTIVE_EXACT=1, which patches nothing") \
  ROW(kHeapNotAttached, "heap_not_attached", kNote, \
      "`attach` records no blocks of memory, since it has missed the earlier ones; use `ticktree run`") \
  ROW(kDroppedChildren, "dropped_children", kNote, \
      "the flight recordings of the children that ended first were dropped, to keep within --max-size") \
  ROW(kHoldsData, "holds_data", kNote, \
      "this holds the program's own data, as arguments or logged text; --no-args leaves that out of a report, and out of the trace that `ticktree merge` writes") \
  ROW(kDataNotKept, "data_not_kept", kNote, \
      "a summary keeps no logged text or arguments; record with --mode trace, --mode flight or --keep-slowest")
// clang-format on

namespace ticktree::format {

enum class Severity {
  kNote,  // Counts are exact; something is worth knowing.
  kLoss,  // Something is missing.
};

enum class Diagnostic : uint32_t {
#define TICKTREE_ENUMERATOR(id, name, severity, message) id,
  TICKTREE_DIAGNOSTICS(TICKTREE_ENUMERATOR)
#undef TICKTREE_ENUMERATOR
      kCount
};

}  // namespace ticktree::format
