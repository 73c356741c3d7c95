#include "callgraph/waits/wait_analysis.h"

#include <algorithm>
#include <utility>

namespace ticktree::callgraph {
namespace {

using format::FileUse;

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

bool has_site_named(const LoadedProcess& process, std::string_view prefix) {
  return std::ranges::any_of(process.journal.sites, [prefix](const trace::Site& site) {
    return site.kind == format::SiteKind::kWait && site.name.starts_with(prefix);
  });
}

bool has_file_waits(const LoadedProcess& process) { return has_site_named(process, "(file"); }

bool has_lock_waits(const LoadedProcess& process) {
  return process.has_waits() &&
         (has_site_named(process, "(mutex") || has_site_named(process, "(rwlock"));
}

}  // namespace

// A use of a file is noted just after its node has ended.
class WaitAnalysis::FileCounter : public TimelineVisitor {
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

bool WaitAnalysis::applies_to(const LoadedProcess& process) {
  return has_file_waits(process) || has_lock_waits(process);
}

void WaitAnalysis::begin_process(const LoadedProcess& process) {
  process_ = &process;
  has_files_ = has_file_waits(process);
  if (has_lock_waits(process)) locks_.emplace(process);
}

std::unique_ptr<TimelineVisitor> WaitAnalysis::file_counter() {
  return has_files_ ? std::make_unique<FileCounter>(*process_, files_) : nullptr;
}

std::unique_ptr<TimelineVisitor> WaitAnalysis::lock_finder(const ThreadInfo& thread) {
  return locks_ ? locks_->finder(thread) : nullptr;
}

void WaitAnalysis::end_process() {
  if (!locks_) return;
  MutexWaits& locks = *locks_;
  locks.find_holders();
  std::map<Contention*, const MutexWaits::Wait*> longest;
  for (const MutexWaits::Wait& wait : locks.all()) {
    if (!process_->selects(locks.thread(wait.stream))) continue;
    const FunctionId waiter = locks.function_of(wait.path);
    Nanoseconds unheld = wait.end_ns - wait.begin_ns;
    for (const auto& [holder, time] : locks.time_by_holder(wait)) {
      Contention& row =
          contention_.try_emplace({waiter, holder}, Contention{waiter, holder}).first->second;
      ++row.waits;
      row.time = capped_sum(row.time, time);
      unheld -= time;
      if (time <= row.longest_ns) continue;
      row.longest_ns = time;
      row.longest_at_ns = wait.begin_ns;
      longest[&row] = &wait;
    }
    unheld_ns_ = capped_sum(unheld_ns_, std::max<Nanoseconds>(unheld, 0));
  }
  for (const auto& [row, wait] : longest) {
    for (const MutexWaits::Hold& hold : locks.holds_of(*wait)) {
      if (locks.function_of(hold.path) != row->holder) continue;
      row->holder_thread = locks.thread(hold.stream);
      row->holder_path = locks.functions_of(hold.path);
      break;
    }
  }
  locks_.reset();
}

WaitProfile WaitAnalysis::finish() {
  WaitProfile profile = {.unheld_ns = unheld_ns_};
  for (auto& [key, row] : contention_) profile.contention.push_back(std::move(row));
  std::ranges::stable_sort(profile.contention, std::greater(), &Contention::time);
  for (const auto& [path, sums] : files_) {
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
