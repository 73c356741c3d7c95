// Checks the installation by recording a built-in target, and a user's program by reading it.
#include <fmt/format.h>

#include <iostream>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/aggregate/sealing.h"
#include "cli/console.h"
#include "cli/diagnosis.h"
#include "cli/installation.h"
#include "cli/os.h"
#include "cli/probe.h"
#include "cli/raw_folder.h"
#include "cli/resolver.h"
#include "report/style/units.h"
#include "trace/error.h"
#include "trace/os.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;

class Doctor : public Command {
 public:
  Doctor()
      : Command("doctor", "Check the installation, and say why a program would record nothing",
                "  ticktree doctor\n"
                "  ticktree doctor ./app") {}

  void declare(Options& options) override {
    options.text("PROGRAM", "PROGRAM", program_, "A program to look at; it is not run");
    options.group = "";  // Hidden.
    options.flag("--be-the-target", is_target_, "");
  }

  int run() override {
    if (is_target_) return run_probe();
    check([] { return "header and runtime in " + check_files(); });
    check(check_recording);
    if (!program_.empty()) check([this] { return check_program(); });
    return has_failed_;
  }

 private:
  void check(const std::function<std::string()>& step) {
    std::string line;
    try {
      line = "ok      " + step();
    } catch (const std::exception& error) {
      line = std::string("FAILED  ") + error.what();
      has_failed_ = true;
    }
    std::cout << line.substr(0, 8)
              << report::wrapped(line.substr(8), standard_output().width - 8, 8) << std::endl;
  }

  static std::string check_files() {
    const fs::path header = installation().include_dir / "ticktree.h";
    if (!fs::exists(header))
      throw Error(fmt::format("{} is missing. Install Ticktree again.", header.string()));
    shared_runtime();
    return os::own_path().parent_path().parent_path().string();
  }

  static std::string check_recording() {
    const fs::path trace = fs::temp_directory_path() /
                           fmt::format("ticktree-doctor.{}.ticks", trace::own_process_id());
    const std::optional<RawFolder> folder = RawFolder::claim(trace);
    if (!folder) throw Error(fmt::format("{} is in use. Try again.", trace.string()));
    const std::shared_ptr<void> remover(nullptr, [&](void* /*unused*/) {
      RawFolder::remove(folder->path);
      std::error_code ignored;
      fs::remove(trace, ignored);
    });
    std::map<std::string, std::string> variables = {{"TICKTREE_RAW_FOLDER", folder->path.string()}};
    for (const char* name :
         {"MODE", "PAUSED", "RULES", "DEFAULT", "COLLECT", "SKIP", "HIDE", "PLAN"})
      variables[std::string("TICKTREE_") + name] = "";
    os::add_preloads({shared_runtime()}, variables);
    const os::Outcome outcome =
        os::run_and_wait({os::own_path().string(), "doctor", "--be-the-target"}, variables);
    if (outcome.status || !folder->has_traces())
      throw Error(
          fmt::format("the built-in target recorded nothing (status {}). Check that {} loads.",
                      outcome.status, shared_runtime().string()));

    callgraph::Recording raw({folder->path}, make_resolver({}));
    callgraph::seal(raw, trace, {});
    callgraph::Recording sealed({trace}, make_resolver({}));
    const callgraph::Profile profile = callgraph::build_profile(sealed, {.replays = true});
    if (profile.calls != kProbeCalls || profile.edges.size() != 1)
      throw Error(fmt::format(
          "the built-in target made {} calls, and its trace has {}. Please report this.",
          kProbeCalls, profile.calls));
    const bool uses_counter = sealed.processes[0].header.clock == format::Clock::kCounter;
    return fmt::format("recorded, sealed and replayed {}; each costs {:.0f} ns on {}",
                       report::counted(profile.calls, "call"), profile.processes[0].hook_ns,
                       uses_counter ? "the processor's counter" : "the OS clock");
  }

  std::string check_program() const {
    if (const auto obstacle = find_obstacle(program_)) throw Error(*obstacle);
    std::string result = program_ + " would be recorded";
    for (const fs::path& path : modules_of(os::find_program(program_))) {
      const auto identity = calls_hooks(symbolizer::Linkage(path.string()))
                                ? symbolizer::identify(path.string())
                                : std::nullopt;
      if (!identity) continue;
      const symbolizer::Module module(*identity, {});
      const bool is_whole = module.problem() == symbolizer::Problem::kNone;
      result +=
          "\n" + (is_whole ? path.string() + " has names, files and lines" : module.explanation());
    }
    return result;
  }

  std::string program_;
  bool is_target_ = false;
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<Command> make_doctor() { return std::make_unique<Doctor>(); }

}  // namespace ticktree::cli
