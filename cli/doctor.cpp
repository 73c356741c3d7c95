// doctor: checks the installation by recording a built-in target, and a program by reading it.
#include <iostream>

#include "cli/common/command.h"
#include "cli/common/console.h"
#include "platform/environment.h"
#include "recorder/doctor/checks.h"
#include "recorder/doctor/probe.h"

namespace ticktree::cli {
namespace {

constexpr const char* kProbeOption = "--be-the-target";

class Doctor : public Command {
 public:
  Doctor()
      : Command("doctor", "Check the installation, and say why a program would record nothing",
                "  ticktree doctor\n"
                "  ticktree doctor ./app") {}

  void declare(Options& options) override {
    options.text("PROGRAM", "PROGRAM", program_, "A program to look at; it is not run");
    options.group = "";  // Hidden.
    options.flag(kProbeOption, is_target_, "");
  }

  int run() override {
    if (is_target_) return recorder::run_probe();
    check(recorder::check_installed_files);
    check([] {
      return recorder::check_recording({platform::own_path().string(), "doctor", kProbeOption});
    });
    if (!program_.empty()) check([this] { return recorder::check_program(program_); });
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

  std::string program_;
  bool is_target_ = false;
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<Command> make_doctor() { return std::make_unique<Doctor>(); }

}  // namespace ticktree::cli
