#include "cli/command.h"
#include "cli/installation.h"
#include "cli/os.h"

namespace ticktree::cli {
namespace {

class Cc : public Command {
 public:
  Cc()
      : Command("cc", "Compile and link with the best flags for that compiler",
                "  ticktree cc g++ -O2 -g app.cpp -o app\n"
                "  make CC=\"ticktree cc gcc\" CXX=\"ticktree cc g++\"") {
    rest_name = "COMPILER ARGS...";
  }

  void declare(Options& options) override {
    options.flag("--every-function", every_function_,
                 "Also time functions that get inlined, at a far higher cost");
  }

  int run() override {
    os::replace_process(compiler_command(
        rest, installation(),
        every_function_ ? Instrumentation::kEveryFunction : Instrumentation::kAfterInlining));
  }

 private:
  bool every_function_ = false;
};

}  // namespace

std::unique_ptr<Command> make_cc() { return std::make_unique<Cc>(); }

}  // namespace ticktree::cli
