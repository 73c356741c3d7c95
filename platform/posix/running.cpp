#include "platform/running.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <map>
#include <sstream>

#include "trace/format/attachment.h"

namespace ticktree::platform {
namespace {

namespace fs = std::filesystem;

std::multimap<std::uint32_t, std::uint32_t> children_by_parent() {
  std::multimap<std::uint32_t, std::uint32_t> children;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", error)) {
    const auto pid =
        static_cast<std::uint32_t>(std::strtoul(entry.path().filename().c_str(), nullptr, 10));
    std::string status;
    if (!pid || !std::getline(std::ifstream(entry.path() / "stat"), status)) continue;
    const std::size_t parent = status.rfind(')') + 4;  // Past the name and the state.
    if (parent < status.size()) children.emplace(std::strtoul(&status[parent], nullptr, 10), pid);
  }
  return children;
}

// False for a process that has ended, and for the id of any thread but the first.
bool read_status(const fs::path& folder, RunningProcess& process) {
  std::ifstream status(folder / "status");
  bool is_alive = false;
  for (std::string line; std::getline(status, line);) {
    std::istringstream words(line);
    std::string name;
    std::uint64_t number = 0;
    words >> name;
    if (name == "State:") {
      char state = 0;
      words >> state;
      is_alive = state != 'Z';
      process.is_stopped |= state == 'T' || state == 't';
    }
    if (name == "Tgid:" && words >> number) is_alive &= number == process.pid;
    if (name == "Uid:") words >> number >> process.user;
    if (name == "Gid:") words >> number >> process.group;
    if (name == "Seccomp_filters:") words >> process.seccomp_filters;
    if (name == "SigCgt:" && words >> std::hex >> number)
      process.hears_requests = number >> (format::kRequestSignal - 1) & 1;
  }
  return is_alive;
}

void read_mappings(const fs::path& folder, RunningProcess& process) {
  std::ifstream maps(folder / "maps");
  for (std::string line; std::getline(maps, line);) {
    process.is_readable = true;
    const std::size_t path = line.find('/');
    if (path == std::string::npos) continue;
    process.mappings.insert(line.substr(path));
    if (line[line.find(' ') + 3] == 'x') process.code_files.insert(line.substr(path));
  }
}

bool has_secure_start(const fs::path& folder) {
  std::ifstream vector(folder / "auxv", std::ios::binary);
  for (std::array<unsigned long, 2> entry{};
       vector.read(reinterpret_cast<char*>(&entry), sizeof entry);) {
    if (entry[0] == AT_SECURE) return entry[1];
  }
  return false;
}

// Where we may see it, says which system call the first thread is waiting in.
void describe_wait(std::uint32_t pid, siginfo_t& details) {
  std::ifstream call(fmt::format("/proc/{}/syscall", pid));
  int number = 0;
  std::array<std::uint64_t, 8> words{};  // Six arguments, the stack pointer and the instruction.
  call >> number >> std::hex;
  for (std::uint64_t& word : words) call >> word;
  if (!call) return;
  details.si_errno = number + 1;
  details.si_pid = format::identity_of_wait(words[0], words[1], words[6], words[7]);
}

}  // namespace

std::optional<RunningProcess> inspect_process(std::uint32_t pid) {
  const fs::path folder = fmt::format("/proc/{}", pid);
  RunningProcess process = {.pid = pid};
  if (!read_status(folder, process)) return std::nullopt;
  read_mappings(folder, process);
  process.is_privileged = has_secure_start(folder);
  std::error_code error;
  process.program = fs::read_symlink(folder / "exe", error);
  if (fs::read_symlink(folder / "ns/mnt", error) != fs::read_symlink("/proc/self/ns/mnt", error) ||
      !fs::equivalent(folder / "root", "/", error))
    process.root = folder / "root";
  return process;
}

std::vector<std::uint32_t> family_of(std::uint32_t pid) {
  const auto children = children_by_parent();
  std::vector<std::uint32_t> family = {pid};
  for (std::size_t i = 0; i < family.size(); ++i) {
    for (auto [entry, end] = children.equal_range(family[i]); entry != end; ++entry)
      family.push_back(entry->second);
  }
  return family;
}

bool send_request(const RunningProcess& process, std::uint64_t token) {
  siginfo_t details{};
  details.si_signo = format::kRequestSignal;
  details.si_code = SI_QUEUE;
  details.si_value.sival_ptr = reinterpret_cast<void*>(token);
  describe_wait(process.pid, details);
  return process.hears_requests &&
         syscall(SYS_rt_sigqueueinfo, process.pid, details.si_signo, &details) == 0;
}

bool is_own_user(const RunningProcess& process) { return process.user == geteuid(); }

bool give_to_user(const fs::path& folder, const RunningProcess& process) {
  if (is_own_user(process)) return true;
  // The folder comes last: from then on its user could swap the files for links.
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (lchown(entry.path().c_str(), process.user, process.group) != 0) return false;
  }
  return lchown(folder.c_str(), process.user, process.group) == 0;
}

std::shared_ptr<void> mark_in_use(const fs::path& file) {
  const std::shared_ptr<int> held(new int(open(file.c_str(), O_RDONLY | O_CLOEXEC)),
                                  [](const int* descriptor) {
                                    if (*descriptor >= 0) close(*descriptor);
                                    delete descriptor;
                                  });
  const struct flock whole = {.l_type = F_RDLCK};
  return fcntl(*held, F_OFD_SETLK, &whole) == 0 ? held : nullptr;
}

}  // namespace ticktree::platform
