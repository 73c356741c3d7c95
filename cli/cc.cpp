#include "cli/common/command.h"
#include "platform/process.h"
#include "recorder/launch/installation.h"
#include "toolchain/driver/command.h"

namespace ticktree::cli {
namespace {

class Cc : public Command {
 public:
  Cc()
      : Command("cc", "Compile and link with the best flags for that compiler",
                "  ticktree cc g++ -O2 -g app.cpp -o app\n"
                "  ticktree cc --lines 'parser/*.c' gcc -O1 -g -c parser/scan.c\n"
                "  make CC=\"ticktree cc gcc\" CXX=\"ticktree cc g++\"") {
    rest_name = "COMPILER ARGS...";
  }

  void declare(Options& options) override {
    options.flag("--every-function", every_function_,
                 "Also time functions that get inlined, at a far higher cost");
    options.flag("--standby", is_standby_,
                 "Make the program record nothing until `ticktree attach`, unless it is told to");
    options.list("--lines", "FILE", line_files_,
                 "Also time each line of this source file or glob; see `ticktree lines`");
  }

  int run() override {
    using toolchain::Instrumentation;
    platform::replace_process(toolchain::compiler_command(
        toolchain::with_line_hooks(is_standby_ ? toolchain::with_standby(rest) : rest, line_files_),
        recorder::installation(),
        every_function_ ? Instrumentation::kEveryFunction : Instrumentation::kAfterInlining));
  }

 private:
  bool every_function_ = false;
  bool is_standby_ = false;
  std::vector<std::string> line_files_;
};

}  // namespace

std::unique_ptr<Command> make_cc() { return std::make_unique<Cc>(); }

}  // namespace ticktree::cli
