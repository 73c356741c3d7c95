#include "callgraph/waits/wait_profile.h"

#include <algorithm>
#include <utility>

#include "callgraph/replay/stream_tree.h"
#include "callgraph/replay/timeline.h"
#include "callgraph/waits/mutex_waits.h"

namespace ticktree::callgraph {
namespace {

using format::FileUse;
using ContentionTable = std::map<std::pair<FunctionId, FunctionId>, Contention>;

struct FileSums {
  FileTotals totals;
  std::map<FunctionId, FileTotals> callers;
};

void add_use(FileTotals& totals, const format::event::FileAccess& access, Nanoseconds time) {
  const auto [path, use, has_failed, bytes] = access;
  totals.time = capped_sum(totals.time, time);
  totals.failures += has_failed;
  totals.opens += use == FileUse::kOpen;
  totals.reads += use == FileUse::kRead;
  totals.writes += use == FileUse::kWrite;
  totals.syncs += use == FileUse::kSync;
  if (use == FileUse::kRead) totals.read_bytes += bytes;
  if (use == FileUse::kWrite) totals.written_bytes += bytes;
}

// A use of a file is noted just after its node has ended.
class FileCounter : public TimelineVisitor {
 public:
  FileCounter(const LoadedProcess& process, std::map<std::string, FileSums>& files)
      : process_(process), files_(files) {}

  void enter(const Call& call) override { open_.push_back(call.function); }
  void leave(const Call& call) override {
    open_.pop_back();
    if ((*process_.recording.functions)[call.function].kind == Kind::kWait) ended_ = call;
  }

  void other(const AnyEvent& event, Nanoseconds /*at*/) override {
    const auto* access = std::get_if<format::event::FileAccess>(&event);
    if (!access) return;
    const std::optional<Call> call = std::exchange(ended_, {});
    if (!call || call->depth != open_.size()) return;  // Rules left it out.
    const std::string& path = process_.journal.sites[access->path].name;
    FileSums& file = files_[path.empty() ? "(unknown)" : path];
    const FunctionId caller = open_.empty() ? FunctionTable::kRoot : open_.back();
    for (FileTotals* totals : {&file.totals, &file.callers[caller]})
      add_use(*totals, *access, call->duration_ns);
  }

 private:
  const LoadedProcess& process_;
  std::map<std::string, FileSums>& files_;
  std::vector<FunctionId> open_;
  std::optional<Call> ended_;
};

void count_files(const LoadedProcess& process, std::map<std::string, FileSums>& files) {
  for (std::uint32_t stream = 0; stream < process.process.streams.size(); ++stream) {
    if (!process.selects(identify_thread(process, stream))) continue;
    FileCounter counter(process, files);
    ThreadReplay cursor(process, stream, counter);
    while (cursor.step()) {
    }
  }
}

void add_wait(const MutexWaits& waits, const MutexWaits::Wait& wait, ContentionTable& table) {
  struct Share {
    const MutexWaits::Hold* longest;
    Nanoseconds time;
  };
  std::map<FunctionId, Share> shares;
  for (const MutexWaits::Hold& hold : wait.holds)
    shares.try_emplace(waits.function_of(hold.path), Share{&hold, 0}).first->second.time +=
        hold.time;
  const FunctionId waiter = waits.function_of(wait.path);
  for (const auto& [holder, share] : shares) {
    Contention& row = table.try_emplace({waiter, holder}, Contention{waiter, holder}).first->second;
    ++row.waits;
    row.time = capped_sum(row.time, share.time);
    if (share.time <= row.longest_ns) continue;
    row.longest_ns = share.time;
    row.longest_at_ns = wait.begin_ns;
    row.holder_thread = waits.thread(share.longest->stream);
    row.holder_path = waits.functions_of(share.longest->path);
  }
}

bool has_site_named(const LoadedProcess& process, std::string_view prefix) {
  return std::ranges::any_of(process.journal.sites, [prefix](const trace::Site& site) {
    return site.kind == format::SiteKind::kWait && site.name.starts_with(prefix);
  });
}

}  // namespace

WaitProfile build_wait_profile(Recording& recording, const Query& query) {
  WaitProfile profile;
  ContentionTable table;
  std::map<std::string, FileSums> files;
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    const LoadedProcess process = LoadedProcess::with_names(recording, query, index);
    if (!process.is_selected()) continue;
    if (has_site_named(process, "(file")) count_files(process, files);
    if (!has_site_named(process, "(mutex") && !has_site_named(process, "(rwlock")) continue;
    const MutexWaits waits(process);
    for (const MutexWaits::Wait& wait : waits.all()) {
      if (!process.selects(waits.thread(wait.stream))) continue;
      add_wait(waits, wait, table);
      Nanoseconds unheld = wait.end_ns - wait.begin_ns;
      for (const MutexWaits::Hold& hold : wait.holds) unheld -= hold.time;
      profile.unheld_ns = capped_sum(profile.unheld_ns, std::max<Nanoseconds>(unheld, 0));
    }
  }
  for (auto& [key, row] : table) profile.contention.push_back(std::move(row));
  std::ranges::stable_sort(profile.contention, std::greater(), &Contention::time);
  for (const auto& [path, sums] : files) {
    FileActivity& file = profile.files.emplace_back(
        FileActivity{path, sums.totals, {sums.callers.begin(), sums.callers.end()}});
    std::ranges::stable_sort(file.callers, std::greater(),
                             [](const auto& caller) { return caller.second.time; });
  }
  std::ranges::stable_sort(profile.files, std::greater(),
                           [](const FileActivity& file) { return file.totals.time; });
  return profile;
}

}  // namespace ticktree::callgraph
