// Everything that can make a profile less than exact. Reports show those that occurred.
//
// The runtime counts in ProcessHeader::counters by position, and scripts read the names: add at the
// end, and never reorder or rename. `{}` in a message is the count.
#pragma once

#include <stdint.h>

// clang-format off
#define TICKTREE_DIAGNOSTICS(ROW) \
  ROW(kRepairedFrames, "repaired_frames", kNote, \
      "{} calls were left by an exception, longjmp or thread exit; each ends at its thread's next event") \
  ROW(kOpenFrames, "open_frames", kNote, \
      "{} calls had not returned when the recording ended; they end with it") \
  ROW(kLostEvents, "lost_events", kLoss, \
      "{} events could not be written; free some disk space or descriptors, or raise `ulimit -f`") \
  ROW(kLostThreads, "lost_threads", kLoss, \
      "{} threads were not recorded, because memory ran out") \
  ROW(kUnmappedTrace, "unmapped_trace", kLoss, \
      "the trace file could not be mapped, so a crash or _exit loses each thread's last calls; record to a local disk with free space") \
  ROW(kTooManySites, "too_many_sites", kLoss, \
      "{} call sites were past the limit; their calls count as (unknown)") \
  ROW(kGuessedFrames, "guessed_frames", kNote, \
      "{} call sites have no unwind table, so their callers after an exception, longjmp or fiber switch are guessed; build with -fasynchronous-unwind-tables") \
  ROW(kOsClock, "os_clock", kNote, \
      "the processor's counter is not steady here, so the slower OS clock was used") \
  ROW(kBadSetting, "bad_setting", kLoss, \
      "{} TICKTREE_* variables were not understood or need `ticktree run`, and were ignored") \
  ROW(kUnclosedRegions, "unclosed_regions", kNote, \
      "{} regions were not ended; each ends with the function or scope that began it") \
  ROW(kUnmatchedRegionEnds, "unmatched_region_ends", kNote, \
      "{} region ends had no region to end, and were ignored") \
  ROW(kCutNames, "cut_names", kNote, \
      "{} names were longer than 1024 bytes, and were cut") \
  ROW(kDamagedChunks, "damaged_chunks", kLoss, \
      "{} parts of the trace are damaged, and were skipped") \
  ROW(kTruncated, "truncated", kLoss, \
      "the trace is cut short; copy it again from where it was recorded") \
  ROW(kMissingEvents, "missing_events", kLoss, \
      "{} stretches of calls are missing from the trace") \
  ROW(kUnbalancedEvents, "unbalanced_events", kLoss, \
      "{} events did not nest or were over 4,194,304 calls deep, and were skipped") \
  ROW(kUnnamedModules, "unnamed_modules", kLoss, \
      "{} modules gave no names, so their functions are shown by address") \
  ROW(kModulesWithoutLines, "modules_without_lines", kNote, \
      "{} modules gave no files and lines") \
  ROW(kTreeOverflow, "tree_overflow", kNote, \
      "the call tree reached its size limit; {} calls are listed flat under (overflow)") \
  ROW(kUnmatchedRules, "unmatched_rules", kLoss, \
      "{} rules match nothing that was recorded") \
  ROW(kTimelineStopped, "timeline_stopped", kNote, \
      "the trace reached its size limit or filled the disk, and went on as a summary; counts and times are whole") \
  ROW(kRecentPastOnly, "recent_past_only", kNote, \
      "this is a flight recording: earlier calls were overwritten, and are not counted") \
  ROW(kOverSizeLimit, "over_size_limit", kNote, \
      "the trace is {} bytes over its size limit, which is too small for this many threads and functions") \
  ROW(kStillRecording, "still_recording", kNote, \
      "{} processes were still running; this is what they had done so far") \
  ROW(kLongerThanRing, "longer_than_ring", kNote, \
      "{} of the slowest calls were longer than the ring, so only their ends are kept; raise --max-size") \
  ROW(kUnrecordedProcesses, "unrecorded_processes", kLoss, \
      "{} processes could not write a trace at all") \
  ROW(kHeapNotFollowed, "heap_not_followed", kLoss, \
      "malloc was not followed in {} processes, which have a sanitizer or a malloc of their own; drop the sanitizer, link ticktree_heap before the allocator, or report its blocks with ticktree_heap_alloc") \
  ROW(kShortenedChains, "shortened_chains", kNote, \
      "{} allocation stacks were past the limit, and keep only their innermost frame") \
  ROW(kUnmatchedTagEnds, "unmatched_tag_ends", kNote, \
      "{} memory tag ends had no tag to end, and were ignored") \
  ROW(kBlocksUnknown, "blocks_unknown", kNote, \
      "{} processes did not keep every event, so allocations are counted but peaks, tags and leaks are not known; record with --mode trace and a --max-size that fits") \
  ROW(kDoubleFrees, "double_frees", kLoss, \
      "{} blocks were freed twice; `ticktree memory` shows where") \
  ROW(kUnknownFrees, "unknown_frees", kLoss, \
      "{} frees were of addresses that were not allocated; `ticktree memory` shows where") \
  ROW(kUnseenFrees, "unseen_frees", kNote, \
      "{} blocks were allocated again with no free in between, and count as freed then") \
  ROW(kMutedFunctions, "muted_functions", kNote, \
      "{} hot, tiny functions were muted; their time from then on is their callers'") \
  ROW(kPatchedCalls, "patched_calls", kNote, \
      "the hooks of muted functions were patched away, so their counts (marked +) are lower bounds; --adaptive-exact keeps them exact") \
  ROW(kCodeNotWritable, "code_not_writable", kNote, \
      "the program's code could not be patched, so muted calls still reach the hooks and cost more") \
  ROW(kRefusedHooks, "refused_hooks", kLoss, \
      "code built with /Gh alone was not recorded, because shadow stacks (CET) forbid redirecting its returns; add /GH") \
  ROW(kCoarseWaits, "coarse_waits", kNote, \
      "{} threads were refused context-switch records, so their blocked and preempted times are estimated from processor time, and short ones are missed; allow perf_event_open (kernel.perf_event_paranoid 2 or less), or raise `ulimit -l`") \
  ROW(kEstimatedWaits, "estimated_waits", kNote, \
      "{} stretches between calls had over 500 context switches, so their split into blocked and preempted time is estimated") \
  ROW(kLeftAlone, "left_alone", kNote, \
      "some chosen functions were not timed, because they return twice, look at their caller or could not be redirected") \
  ROW(kLinesUnknown, "lines_unknown", kLoss, \
      "{} processes did not keep every event, so their line times are missing or cut short; record with --mode trace and a --max-size that fits")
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
