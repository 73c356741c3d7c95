#include "recorder/attach/attachment.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "callgraph/aggregate/sealing.h"
#include "platform/environment.h"
#include "platform/process.h"
#include "recorder/attach/target.h"
#include "recorder/launch/preparation.h"
#include "recorder/launch/traces.h"
#include "recorder/resolve/resolver.h"
#include "trace/error.h"
#include "trace/format/attachment.h"

namespace ticktree::recorder {
namespace {

namespace fs = std::filesystem;

// A busy process notices by itself that the lock is gone, and is spared a second signal.
constexpr int kNoticeMs = 50;

fs::path under_root(const platform::RunningProcess& process, const fs::path& path) {
  return process.root.empty() ? path : process.root / path.relative_path();
}

std::vector<fs::path> modules_in(const platform::RunningProcess& process) {
  std::vector<fs::path> modules;
  for (const std::string& file : process.code_files) {
    std::error_code error;
    if (fs::is_regular_file(under_root(process, file), error))
      modules.push_back(under_root(process, file));
  }
  return modules;
}

fs::path attached_trace_name(const AttachRequest& request,
                             const platform::RunningProcess& process) {
  if (!request.output.empty()) return request.output;
  const std::string name = process.program.filename().string();
  return platform::variable(format::kOutputVariable)
      .value_or(name.substr(0, name.find(" (deleted)")) + ".ticks");
}

std::string read_answer(const RawFolder& folder) {
  std::string answer;
  std::error_code error;
  if (const fs::path file = folder.path / format::kAnswerFile; fs::is_regular_file(file, error))
    std::ifstream(file) >> answer;
  return answer;
}

// The folder stays for as long as the raw files are in it.
void remove_request(const fs::path& folder) {
  std::error_code ignored;
  fs::remove(folder / format::kRequestFile, ignored);
  fs::remove(folder, ignored);
}

}  // namespace

Attachment::Attachment(AttachRequest request, Notify notify, callgraph::Progress sealing_progress)
    : request_(std::move(request)),
      notify_(std::move(notify)),
      progress_(std::move(sealing_progress)),
      process_(require_standby(request_.pid)) {
  if (request_.search.sysroot.empty()) request_.search.sysroot = process_.root.string();
  if (request_.is_temporary) return;
  // If an earlier `attach` was killed, an idle process may still hold its files.
  folder_.path = RawFolder::of(fs::absolute(attached_trace_name(request_, process_)));
  if (std::error_code error; fs::is_directory(folder_.path, error) && is_recording()) {
    make_family_look();
    wait_until([this] { return !is_recording(); }, 10 * kNoticeMs);
  }
  folder_ = claimed_ =
      claim_trace(attached_trace_name(request_, process_), request_.search, notify_, progress_);
}

Attachment::~Attachment() {
  try {
    detach();
    if (request_.is_temporary || !folder_.has_traces()) RawFolder::remove(folder_.path);
    if (claimed_.path != folder_.path && !claimed_.path.empty()) RawFolder::remove(claimed_.path);
  } catch (const std::exception& error) {
    notify_(error.what());
  }
  if (!request_folder_.empty()) remove_request(request_folder_);
}

void Attachment::write_request() {
  std::random_device random;
  token_ = std::uniform_int_distribution<std::uint64_t>(1)(random);
  const fs::path named = fmt::format("{}{}", format::kRequestFolder, token_);
  if (std::error_code error; !fs::create_directory(under_root(process_, named), error))
    throw Error(fmt::format(
        "cannot make {} for process {}: {}. `attach` needs a /tmp there that it can write.",
        named.string(), process_.pid, error.message()));
  request_folder_ = under_root(process_, named);
  constexpr fs::perms kOthersPass = fs::perms::group_exec | fs::perms::others_exec;
  fs::permissions(request_folder_, fs::perms::owner_all | kOthersPass);

  const bool is_apart =
      request_.is_temporary || !process_.root.empty() || !platform::is_own_user(process_);
  if (is_apart) {
    folder_.path = request_folder_ / "raw";
    if (request_.is_temporary) folder_.trace = folder_.path;
    fs::create_directory(folder_.path);
    fs::permissions(folder_.path, fs::perms::owner_all);
  }
  std::string request = named.string() + '\0';
  for (const auto& [name, value] : prepare_variables(
           request_.options, folder_, is_apart ? named / "raw" : folder_.path,
           request_.options.needs_plan() ? modules_in(process_) : std::vector<fs::path>(),
           request_.search, notify_))
    request += fmt::format("{}={}", name, value) + '\0';
  lock_ = platform::mark_in_use(folder_.add_file(format::kAttachedFile, ""));
  if (!lock_)
    throw Error(fmt::format("{} is on a file system without locks. Choose another place with -o.",
                            folder_.path.string()));
  if (!platform::give_to_user(folder_.path, process_))
    throw Error(fmt::format("process {} is another user's. Only its own user and root can attach.",
                            process_.pid));
  RawFolder outer;
  outer.path = request_folder_;
  fs::permissions(outer.add_file(format::kRequestFile, request),
                  fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
}

void Attachment::begin() {
  write_request();
  if (request_.options.may_use_perf()) platform::warm_up_perf_events();
  // Planning takes a while, and the signal would end whatever else the process had become.
  if (!platform::send_request(require_standby(process_.pid), token_))
    throw Error(fmt::format(
        "process {} cannot be signalled. Only its own user and root can attach.", process_.pid));
  wait_until(
      [this] {
        return !read_answer(folder_).empty() ||
               !fs::exists(fmt::format("/proc/{}/exe", process_.pid));
      },
      kAnswerMs);
  const std::string answer = read_answer(folder_);
  remove_request(request_folder_);
  if (answer == format::kBusyAnswer)
    throw Error(
        fmt::format("another `attach` is recording process {0}. See `ticktree snapshot {0}`, or "
                    "end that first.",
                    process_.pid));
  if (answer != format::kBegunAnswer)
    throw Error(
        fmt::format("process {} did not answer. It may have ended, be out of descriptors, or be "
                    "unable to write to {}.",
                    process_.pid, folder_.path.string()));
  if (!folder_.has_traces())
    throw Error(fmt::format(
        "process {} cannot write a trace to {}. Free some space, or choose another place with -o.",
        process_.pid, folder_.path.string()));
}

void Attachment::make_family_look() const {
  for (const std::uint32_t pid : platform::family_of(process_.pid)) {
    const std::optional<platform::RunningProcess> member = platform::inspect_process(pid);
    if (!member || !is_on_standby(*member)) continue;
    // It knows the folder by another path if it has its own root.
    const std::string tail = fmt::format(
        "{}/", (folder_.path.parent_path().filename() / folder_.path.filename()).string());
    const std::string whole = fs::weakly_canonical(folder_.path).string() + "/";
    if (std::ranges::any_of(member->mappings, [&](const std::string& name) {
          return name.starts_with(whole) || name.find(tail) != std::string::npos;
        }))
      platform::send_request(*member, 0);
  }
}

void Attachment::detach() {
  if (!lock_) return;
  lock_.reset();
  const auto has_let_go = [this] { return !is_recording(); };
  wait_until(has_let_go, kNoticeMs);
  make_family_look();
  if (!wait_until(has_let_go, kAnswerMs))
    notify_(
        "a process is stopped, or has left its parent. It goes back to standby when it next runs.");
}

void Attachment::seal(const std::function<void(callgraph::Recording&)>& show) {
  detach();
  const callgraph::Resolver resolver = make_resolver(request_.search);
  callgraph::Recording raw({folder_.path}, resolver, progress_);
  callgraph::seal(raw, folder_.trace, {.keeps_old = true});
  RawFolder::remove(folder_.path);
  callgraph::Recording sealed({folder_.trace}, resolver);
  show(sealed);
}

}  // namespace ticktree::recorder
