#include "trace/diagnostics.h"

#include <algorithm>

#include "trace/format/chunk.h"

namespace ticktree::trace {
namespace {

struct Declaration {
  std::string_view name;
  format::Severity severity;
  std::string_view message;
};

constexpr std::array kTable = {
#define TICKTREE_DECLARATION(id, name, severity, message) \
  Declaration{name, format::Severity::severity, message},
    TICKTREE_DIAGNOSTICS(TICKTREE_DECLARATION)
#undef TICKTREE_DECLARATION
};
static_assert(kTable.size() <= format::kMaxCounters);

constexpr std::size_t kMostDetails = 5;

constexpr std::array kLossesOfCalls = {
    Diagnostic::kLostEvents,    Diagnostic::kLostThreads,         Diagnostic::kDamagedChunks,
    Diagnostic::kTruncated,     Diagnostic::kMissingEvents,       Diagnostic::kUnbalancedEvents,
    Diagnostic::kStoppedThread, Diagnostic::kUnrecordedProcesses, Diagnostic::kPatchedCalls};

std::string worded(std::string_view message, std::uint64_t count) {
  std::string text;
  for (std::size_t open = 0; (open = message.find('{')) != std::string_view::npos;) {
    const std::string_view forms = message.substr(open + 1, message.find('}') - open - 1);
    const std::size_t bar = forms.find('|');
    text += message.substr(0, open);
    text += forms.empty() ? with_commas(count)
                          : std::string(count == 1 ? forms.substr(0, bar) : forms.substr(bar + 1));
    message.remove_prefix(open + forms.size() + 2);
  }
  return text.append(message);
}

}  // namespace

void Diagnostics::add(Diagnostic diagnostic, std::uint64_t count, const std::string& detail) {
  std::vector<std::string>& details = details_.at(index(diagnostic));
  // A module or rule that was already reported for another process is not counted again.
  if (!detail.empty() && std::ranges::find(details, detail) != details.end()) return;
  counts_.at(index(diagnostic)) += count;
  if (!detail.empty() && details.size() < kMostDetails) details.push_back(detail);
}

void Diagnostics::add(const Diagnostics& other) {
  for (std::size_t i = 0; i < kKinds; ++i) {
    const auto diagnostic = static_cast<Diagnostic>(i);
    const std::uint64_t detailed =
        std::min<std::uint64_t>(other.details_[i].size(), other.counts_[i]);
    for (std::size_t d = 0; d < detailed; ++d) add(diagnostic, 1, other.details_[i][d]);
    add(diagnostic, other.counts_[i] - detailed);
  }
}

std::vector<Diagnostics::Entry> Diagnostics::entries() const {
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < kKinds; ++i) {
    if (!counts_[i]) continue;
    std::string message = worded(kTable[i].message, counts_[i]);
    if (i == index(Diagnostic::kTimelineStopped) &&
        std::ranges::none_of(kLossesOfCalls, [this](Diagnostic loss) { return count(loss); }))
      message += "; counts and times of the whole run are complete";
    for (const std::string& detail : details_[i]) message += "\n" + detail;
    entries.push_back({kTable[i].name, kTable[i].severity, counts_[i], std::move(message)});
  }
  std::stable_partition(entries.begin(), entries.end(), [](const Entry& entry) {
    return entry.severity == format::Severity::kLoss;
  });
  return entries;
}

Diagnostics Diagnostics::losses(std::initializer_list<Diagnostic> and_notes) const {
  Diagnostics losses = *this;
  for (std::size_t i = 0; i < kKinds; ++i) {
    if (kTable[i].severity != format::Severity::kLoss) losses.counts_[i] = 0;
  }
  for (const Diagnostic note : and_notes) losses.counts_.at(index(note)) = count(note);
  return losses;
}

std::string with_commas(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, ",");
  return text;
}

}  // namespace ticktree::trace
