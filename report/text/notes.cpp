#include "report/text/notes.h"

#include "report/text/view.h"

namespace ticktree::report {
namespace {

using trace::Diagnostic;

// A note that is not listed, such as one that the trace holds only part of the run, bears on all.
bool bears_on(Diagnostic note, Topic topic) {
  const bool shows_totals = topic == Topic::kFunctions || topic == Topic::kPaths;
  switch (note) {
    // These are about the recording. Where calls are listed, each is marked by itself.
    case Diagnostic::kRepairedFrames:
    case Diagnostic::kOpenFrames:
    case Diagnostic::kOsClock:
    case Diagnostic::kOverSizeLimit:
    case Diagnostic::kCodeNotWritable:
    case Diagnostic::kUnpatchedHooks:
    case Diagnostic::kPerfRefused:
    case Diagnostic::kHoldsData:
    case Diagnostic::kDataNotKept:
      return false;
    case Diagnostic::kModulesWithoutLines:
      return topic == Topic::kLines || topic == Topic::kFunctions || topic == Topic::kMemory;
    case Diagnostic::kNotSampled:
    case Diagnostic::kUnsampledThreads:
    case Diagnostic::kShortenedSamples:
    case Diagnostic::kOnlySamples:
      return shows_totals || topic == Topic::kLines;
    case Diagnostic::kMutedFunctions:
    case Diagnostic::kPatchedCalls:
    case Diagnostic::kLeftAlone:
    case Diagnostic::kUnclosedRegions:
    case Diagnostic::kUnmatchedRegionEnds:
      return shows_totals || topic == Topic::kSingleCalls;
    case Diagnostic::kSharedCounts:
      return topic == Topic::kPaths;
    case Diagnostic::kTreeOverflow:
      return topic != Topic::kSingleCalls && topic != Topic::kLines;
    case Diagnostic::kShortenedChains:
    case Diagnostic::kUnmatchedTagEnds:
    case Diagnostic::kBlocksUnknown:
    case Diagnostic::kUnseenFrees:
    case Diagnostic::kUnseenMemory:
      return topic == Topic::kMemory;
    case Diagnostic::kCoarseWaits:
    case Diagnostic::kEstimatedWaits:
      return shows_totals || topic == Topic::kWaits;
    case Diagnostic::kPartlyMeasured:
      return shows_totals || topic == Topic::kWaits || topic == Topic::kMemory;
    default:
      return true;
  }
}

}  // namespace

void write_notes(const trace::Diagnostics& diagnostics, Topic topic, const Terminal& terminal,
                 std::ostream& out) {
  trace::Diagnostics shown = diagnostics;
  for (std::size_t i = 0; i < trace::Diagnostics::kKinds; ++i) {
    if (const auto kind = static_cast<Diagnostic>(i); !bears_on(kind, topic)) shown.forget(kind);
  }
  write_diagnostics(shown, terminal, out);
}

}  // namespace ticktree::report
