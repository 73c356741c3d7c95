#include "toolchain/driver/command.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <iterator>
#include <map>
#include <sstream>

namespace ticktree::toolchain {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string kLinux = "#define __linux__ 1\n#define __ELF__ 1\n";
const std::string kAmd64 = "#define __x86_64__ 1\n#define __LP64__ 1\n";
const std::string kGcc = "#define __GNUC__ 12\n";
const std::string kClang = "#define __GNUC__ 4\n#define __clang__ 1\n";

const std::string kInclude = " -idirafter /p/include";
const std::string kGccHooks =
    " -fprofile -mfentry -minstrument-return=call -fno-optimize-sibling-calls"
    " -fno-partial-inlining -fno-ipa-icf";
const std::string kRuntime =
    " -Wl,--push-state,--no-as-needed -lticktree -Wl,--pop-state -Wl,--eh-frame-hdr";

std::string joined(const Words& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + word;
  return line;
}

class CompilerCommand : public testing::Test {
 protected:
  std::string wrap(const std::string& line,
                   Instrumentation instrumentation = Instrumentation::kAfterInlining) {
    std::istringstream stream(line);
    const CompilerHost host = {[this](const Words& command) {
                                 probe = joined(command);
                                 return macros;
                               },
                               [this](const std::string& path) {
                                 return files.contains(path) ? std::optional(files[path])
                                                             : std::nullopt;
                               }};
    return joined(compiler_command(Words(std::istream_iterator<std::string>(stream), {}),
                                   {"/p/include", "/p/lib"}, instrumentation, host));
  }

  // What follows the user's own words.
  std::string added(const std::string& line,
                    Instrumentation instrumentation = Instrumentation::kAfterInlining) {
    const std::string wrapped = wrap(line, instrumentation);
    EXPECT_THAT(wrapped, StartsWith(line));
    return wrapped.substr(line.size());
  }

  std::string macros = kGcc + kAmd64 + kLinux;
  std::map<std::string, std::string> files;
  std::string probe;
};

TEST_F(CompilerCommand, GivesGccReturnHooksAndNoLibraryWhenCompiling) {
  for (const char* line : {"gcc -c a.c", "g++ -S a.cpp -o a.s", "gcc -MD -MF a.d -c a.c"}) {
    EXPECT_EQ(added(line), kInclude + kGccHooks) << line;
  }
}

TEST_F(CompilerCommand, RepeatsReturnHooksWhenLinkingForTheSakeOfLto) {
  EXPECT_EQ(added("gcc a.o -o a"),
            kGccHooks +
                " -L/p/lib -Xlinker -rpath=/p/lib -Wl,--wrap=__cyg_profile_func_enter,"
                "--wrap=__cyg_profile_func_exit,--wrap=__fentry__,--wrap=__return__,"
                "--wrap=__sanitizer_cov_trace_pc"
                " -lticktree_stubs -Wl,--build-id -Wl,-u,__cyg_profile_func_enter"
                " -Wl,-u,__fentry__" +
                kRuntime);
}

TEST_F(CompilerCommand, KnowsClangByItsMacrosWhateverItsName) {
  macros = kClang + kAmd64 + kLinux;
  EXPECT_EQ(added("cc -c a.c"), kInclude + " -finstrument-functions-after-inlining");
  EXPECT_THAT(added("cc a.o"), Not(HasSubstr("-finstrument")));
}

TEST_F(CompilerCommand, ExcludesSystemHeadersWhereGccHasNoReturnHook) {
  for (const std::string& other :
       {kGcc + kLinux, kGcc + kLinux + "#define __x86_64__ 1\n",
        "#define __GNUC__ 8\n" + kAmd64 + kLinux, kGcc + "#define __x86_64__ 1\n", std::string()}) {
    macros = other;
    EXPECT_THAT(added("gcc -c a.c"),
                StartsWith(kInclude + " -finstrument-functions -finstrument-functions-exclude"));
  }
}

TEST_F(CompilerCommand, InstrumentsEveryFunctionOnRequest) {
  EXPECT_EQ(added("gcc -c a.c", Instrumentation::kEveryFunction),
            kInclude + " -finstrument-functions");
  EXPECT_THAT(added("gcc a.o", Instrumentation::kEveryFunction), Not(HasSubstr("mfentry")));
}

TEST_F(CompilerCommand, ProbesThroughLaunchersWithTheFlagsThatChooseATarget) {
  wrap("/usr/bin/ccache distcc clang -O2 -target arm-linux -m32 -c a.c");
  EXPECT_EQ(probe, "/usr/bin/ccache distcc clang -target arm-linux -m32 -dM -E -x c -");
}

TEST_F(CompilerCommand, ProbesThroughEnvAndItsAssignments) {
  wrap("nice env TMPDIR=/t clang -c a.c");
  EXPECT_EQ(probe, "nice env TMPDIR=/t clang -dM -E -x c -");
}

TEST_F(CompilerCommand, KeepsTailCallsForThoseWhoAskForThem) {
  EXPECT_THAT(added("gcc -foptimize-sibling-calls -c a.c"),
              testing::AllOf(HasSubstr("-mfentry"), Not(HasSubstr("sibling"))));
}

TEST_F(CompilerCommand, AddsNoHookThatCouldNotBeAssembledOrLinked) {
  EXPECT_THAT(added("gcc -masm=intel -c a.c"), StartsWith(kInclude + " -finstrument-functions"));
  EXPECT_THAT(added("gcc -fsplit-stack -c a.c"), StartsWith(kInclude + " -finstrument-functions"));
  EXPECT_EQ(added("gcc -ffreestanding -nostdlib -c a.c"), kInclude);
}

TEST_F(CompilerCommand, LeavesQueriesAndIncompleteCommandsAlone) {
  for (const char* line :
       {"", "gcc", "gcc -v", "gcc --version a.c", "gcc -dumpmachine", "gcc -print-prog-name=ld",
        "gcc -Wl,--version", "gcc -V", "gcc -qversion", "gcc a.c -o", "gcc -I dir.c -o a.c",
        "ccache -s", "ticktree cc gcc a.c"}) {
    EXPECT_EQ(added(line), "") << line;
  }
  EXPECT_EQ(probe, "");
}

TEST_F(CompilerCommand, GivesThePreprocessorOnlyTheIncludePath) {
  for (const char* line : {"gcc -E a.c", "gcc -MM a.c", "gcc -E -dM -", "gcc -c a.S",
                           "gcc -c -x assembler-with-cpp a.asm"}) {
    EXPECT_EQ(added(line), kInclude) << line;
  }
}

TEST_F(CompilerCommand, AddsNothingThatClangWouldCallUnused) {
  macros = kClang + kLinux;
  EXPECT_EQ(added("clang -c a.s"), "");
  EXPECT_EQ(added("clang -c -xassembler a.c"), "");
  EXPECT_EQ(added("clang -c a.i"), " -finstrument-functions-after-inlining");
}

TEST_F(CompilerCommand, FollowsTheLanguageOption) {
  EXPECT_THAT(added("gcc -x c - -o a"), StartsWith(kInclude + kGccHooks + " -L"));
  EXPECT_EQ(added("gcc -x c -x none -c a.s"), "");
}

TEST_F(CompilerCommand, DoesNotLinkAPrecompiledHeader) {
  EXPECT_EQ(added("g++ all.hpp"), kInclude + kGccHooks);
  EXPECT_EQ(added("g++ -x c++-header all.cxx -o all.gch"), kInclude + kGccHooks);
}

TEST_F(CompilerCommand, GivesStaticProgramsNoRpath) {
  for (const char* line : {"gcc -static a.o", "gcc -static-pie a.o"}) {
    EXPECT_THAT(added(line), Not(HasSubstr("rpath")));
    EXPECT_THAT(added(line), EndsWith(kRuntime));
  }
  EXPECT_THAT(added("gcc -static-libgcc -shared a.o"), HasSubstr("rpath"));
}

TEST_F(CompilerCommand, KeepsTheRuntimeOutOfPartialLinks) {
  EXPECT_EQ(added("gcc -r a.o b.o -o c.o"), kGccHooks);
  EXPECT_EQ(added("gcc -nostdlib -Wl,-z,now,-r a.o -o c.o"), kGccHooks);
}

TEST_F(CompilerCommand, LeavesAProgramWithoutLibcUninstrumented) {
  EXPECT_EQ(added("gcc -nostdlib start.c"), kInclude);
  EXPECT_THAT(added("g++ -shared -nostdlib a.o"), EndsWith(kRuntime));
}

TEST_F(CompilerCommand, PutsTheRuntimeBeforeAnExplicitLibc) {
  EXPECT_THAT(wrap("gcc -nodefaultlibs a.o -lc"), HasSubstr(kRuntime + " -nodefaultlibs a.o -lc"));
}

TEST_F(CompilerCommand, LinksWhenTheOnlyInputsAreLibraries) {
  EXPECT_THAT(added("gcc -lmain"), EndsWith(kRuntime));
  EXPECT_THAT(added("gcc -shared -Wl,--whole-archive,a.a -o a.so"), EndsWith(kRuntime));
}

TEST_F(CompilerCommand, RespectsTheUsersOwnHooksAndBuildId) {
  EXPECT_EQ(added("gcc -finstrument-functions -c a.c"), kInclude);
  EXPECT_EQ(added("gcc -fno-instrument-functions -c a.c"), kInclude);
  EXPECT_THAT(added("gcc -finstrument-functions a.c"), Not(HasSubstr("mfentry")));
  EXPECT_THAT(added("gcc a.o -Wl,--build-id=md5"), Not(HasSubstr("build-id")));
}

TEST_F(CompilerCommand, LooksInsideResponseFilesAndPassesThemOn) {
  files["outer"] = "\xEF\xBB\xBF@inner\r\n'my file.c'\r\n";
  files["inner"] = R"("-c" -DA=\"x\ -E\ y\")";
  EXPECT_EQ(added("gcc @outer"), kInclude + kGccHooks);
}

TEST_F(CompilerCommand, SurvivesAResponseFileThatNamesItself) {
  files["loop"] = "-c @loop";
  EXPECT_EQ(added("gcc @loop"), kInclude + kGccHooks);
}

TEST_F(CompilerCommand, KeepsItsFlagsBeforeTheEndOfOptions) {
  EXPECT_EQ(wrap("gcc -c -- a.c"), "gcc -c" + kInclude + kGccHooks + " -- a.c");
}

TEST_F(CompilerCommand, GivesMingwNoElfOptions) {
  macros = kGcc + "#define __x86_64__ 1\n#define _WIN32 1\n";
  EXPECT_EQ(added("x86_64-w64-mingw32-gcc a.o"), " -L/p/lib -lticktree");
}

TEST_F(CompilerCommand, GivesMsvcItsOwnHooks) {
  EXPECT_EQ(added("C:\\VC\\CL.EXE /c a.cpp"), " /I/p/include /Gh /GH");
  EXPECT_EQ(added("cl -Gh /c a.cpp", Instrumentation::kEveryFunction), " /I/p/include /GH /Ob0");
  EXPECT_EQ(added("cl /E a.cpp"), " /I/p/include");
  EXPECT_EQ(added("cl /nologo /?"), "");
  EXPECT_EQ(wrap("cl a.cpp /link /DEBUG"),
            "cl a.cpp /I/p/include /Gh /GH /link /DEBUG /p/lib/ticktree.lib");
}

TEST_F(CompilerCommand, KeepsTheLibraryFromBeingCompiledAsASource) {
  EXPECT_EQ(added("cl /TP a.c"), " /I/p/include /Gh /GH /link /p/lib/ticktree.lib");
}

TEST_F(CompilerCommand, InstrumentsBeforeInliningWhereMcountTakesClangsPlace) {
  macros = kClang + kAmd64 + kLinux;
  EXPECT_EQ(added("clang -pg -c a.c"), kInclude + " -finstrument-functions");
}

TEST_F(CompilerCommand, CallsOnlyLibcsHooksInALibraryThatLibtoolLinksWithoutUs) {
  const std::string line = "gcc -c a.c -fPIC -DPIC -o sub/.libs/a.o";
  files["../libtool"] = "\nLTCC=\"gcc\"\nCC=\"ticktree cc gcc\"\nCC=\"\"\n";
  EXPECT_EQ(added(line), kInclude + kGccHooks);
  files["../libtool"] += "CC=\"g++\"\n";
  EXPECT_THAT(added(line), StartsWith(kInclude + " -finstrument-functions "));
  EXPECT_EQ(added("gcc -c a.c -o a.o"), kInclude + kGccHooks);
}

TEST_F(CompilerCommand, GivesClangClTheHooksThatItDoesNotIgnore) {
  const std::string flags = " /I/p/include -Xclang -finstrument-functions-after-inlining";
  EXPECT_EQ(added("clang-cl-14 /c a.cpp"), flags);
  EXPECT_EQ(added("clang --driver-mode=cl /c a.cpp"), flags);
}

TEST(SystemCompilerHost, CapturesOutputAndSurvivesWhatIsMissing) {
  const CompilerHost host = system_compiler_host();
  EXPECT_EQ(host.output_of({"sh", "-c", "cat; echo out; echo err >&2"}), "out\n");
  EXPECT_EQ(host.output_of({"/no/such/compiler"}), "");
  EXPECT_EQ(host.read_file("/"), std::nullopt);
}

}  // namespace
}  // namespace ticktree::toolchain
