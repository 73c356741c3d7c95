#include "symbolizer/module.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "symbolizer/objects/linkage.h"

namespace ticktree::symbolizer {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

class Built : public testing::Test {
 protected:
  void SetUp() override {
    folder = testing::TempDir() + "ticktree é XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  // Runs shell lines in the folder. `build CC FLAGS...` makes ./prog.
  int shell(const std::string& lines) const {
    const std::string script = "set -e; cd '" + folder + "'; F='" FIXTURES R"('
      build() { cc=$1; shift; $cc -O1 "$@" -c "$F/main.cpp" -o main.o
        for s in left right; do $cc -O1 "$@" -c "$F/$s/side.c" -o $s.o; done
        $cc "$@" main.o left.o right.o -o prog $LINK; }
      msvc() { for s in main.cpp left/side.c right/side.c; do
          clang --driver-mode=cl /O1 /Z7 /GS- /c /Fo${s%%[./]*}.obj "$@" -- "$F/$s"; done
        lld-link /debug /opt:noref,noicf /entry:main /subsystem:console /nodefaultlib /export:f \
          /force:unresolved /out:prog /pdb:prog.pdb main.obj left.obj right.obj 2>/dev/null; }
    )" + lines;
    return std::system(script.c_str());
  }
  bool has(const std::string& tool) const {
    return shell("command -v " + tool + " >/dev/null") == 0;
  }
  std::string path(const std::string& name = "prog") const { return folder + "/" + name; }
  ModuleIdentity identity() const { return identify(path()).value(); }

  static std::vector<Function> named(Module& module, const std::string& name) {
    std::vector<Function> found;
    for (const Function& each : module.functions()) {
      if (each.name != name) continue;
      found.push_back(module.function_at(each.start + each.size - 1).value());
      EXPECT_EQ(found.back().start, each.start);
    }
    return found;
  }

  std::string folder;
};

struct Recipe {
  const char* name;
  const char* tool;
  const char* lines;
};
void PrintTo(const Recipe& recipe, std::ostream* out) { *out << recipe.name; }

class EveryBuild : public Built, public testing::WithParamInterface<Recipe> {};

TEST_P(EveryBuild, HasItsNamesLinesAndInlineFrames) {
  if (!has(GetParam().tool)) GTEST_SKIP() << GetParam().tool << " is not installed";
  ASSERT_EQ(shell(GetParam().lines), 0);
  Module module(identity(), {{path("debug")}});
  ASSERT_EQ(module.problem(), Problem::kNone) << module.explanation();
  EXPECT_EQ(named(module, "f").at(0).defined_at.line, 14U);
  EXPECT_EQ(named(module, "shop::Cart::Cart").at(0).signature, "shop::Cart::Cart()");

  std::set<std::string> files;
  for (const Function& step : named(module, "step")) {
    EXPECT_TRUE(step.is_local);
    EXPECT_EQ(step.defined_at.line, 3U);
    files.insert(step.defined_at.file);
  }
  EXPECT_THAT(files, testing::ElementsAre(FIXTURES "/left/side.c", FIXTURES "/right/side.c"));

  std::set<std::string> inlined;
  for (const Function& add : named(module, "shop::Cart::add")) {
    if (add.signature != "shop::Cart::add(int) const") continue;
    EXPECT_EQ(add.defined_at.line, 11U);
    EXPECT_FALSE(add.is_local);
    for (std::uint64_t at = add.start; at < add.start + add.size; ++at) {
      std::string text;
      for (const InlineFrame& frame : module.frames_at(at)) {
        text += frame.name + ":" + std::to_string(frame.at.line) + " ";
        EXPECT_THAT(frame.at.file, EndsWith("main.cpp"));
      }
      inlined.insert(text);
    }
  }
  EXPECT_THAT(inlined, testing::Contains("shop::note:8 shop::Cart::add:11 "));
  EXPECT_FALSE(module.function_at(8));
}

constexpr Recipe kRecipes[] = {
    {"Gcc", "gcc", "build gcc -g"},
    {"Dwarf4NoPie", "gcc", "build gcc -gdwarf-4 -fno-pie -no-pie"},
    {"Clang", "clang", "LINK=-fuse-ld=lld; build clang -g -ffunction-sections"},
    {"Lto", "gcc", "LINK=-rdynamic; build gcc -g -flto"},
    {"Zlib", "gcc", "build gcc -g -gz"},
    {"Zstd", "gcc", "build gcc -g; objcopy --compress-debug-sections=zstd prog"},
    {"ZstdOfGreatRatio", "gcc",
     "build gcc -g; objcopy --dump-section .debug_str=text prog; truncate -s 16M text;"
     "objcopy --update-section .debug_str=text prog; objcopy --compress-debug-sections=zstd prog"},
    {"GccSplit", "gcc", "build gcc -g -gsplit-dwarf -gz"},
    {"GccSplit4", "gcc", "build gcc -gdwarf-4 -gsplit-dwarf"},
    {"ClangSplit", "clang", "build clang -g -gsplit-dwarf"},
    {"Package", "llvm-dwp", "build clang -g -gsplit-dwarf; llvm-dwp *.dwo -o prog.dwp; rm *.dwo"},
    {"Dwz", "dwz", "build gcc -g; cp prog twin; dwz -m shared prog twin"},
    {"Dwz5", "dwz", "build gcc -g; cp prog twin; dwz --dwarf-5 -m shared prog twin"},
    {"Debuglink", "gcc",
     "LINK=-Wl,--build-id=none; build gcc -g; objcopy --only-keep-debug prog p.dbg;"
     "objcopy -S --add-gnu-debuglink=p.dbg prog"},
    {"BuildIdFolder", "gcc",
     "LINK=-Wl,--build-id=0xabcdef01; build gcc -g; mkdir -p debug/.build-id/ab;"
     "objcopy --only-keep-debug prog debug/.build-id/ab/cdef01.debug; strip prog"},
    {"Aarch64", "aarch64-linux-gnu-gcc", "build aarch64-linux-gnu-gcc -g"},
    {"Mingw", "x86_64-w64-mingw32-gcc", "build x86_64-w64-mingw32-gcc -g; mv prog.exe prog"},
    {"Mingw32", "i686-w64-mingw32-gcc", "build i686-w64-mingw32-gcc -g; mv prog.exe prog"},
    {"Pdb", "llvm-pdbutil", "msvc; mkdir debug; mv prog.pdb debug"},
};
INSTANTIATE_TEST_SUITE_P(, EveryBuild, testing::ValuesIn(kRecipes),
                         testing::PrintToStringParamName());

TEST_F(Built, StaticsStayApartWithoutDebugData) {
  ASSERT_EQ(shell("build gcc"), 0);
  Module module(identity(), {});
  EXPECT_EQ(module.problem(), Problem::kNoLines);
  EXPECT_EQ(named(module, "step").at(0).defined_at.file, "side.c");
  EXPECT_EQ(named(module, "step").at(1).defined_at.file, "side.c (2)");
}

TEST_F(Built, FoldedFunctionsHaveAllTheirNames) {
  ASSERT_EQ(shell("LINK='-fuse-ld=lld -Wl,--icf=all'; build gcc -g -ffunction-sections"), 0);
  Module module(identity(), {});
  EXPECT_EQ(named(module, "left_twin / right_twin").size(), 1U);
}

TEST_F(Built, ClonesAliasesAndPltEntriesHaveTheOriginalsName) {
  ASSERT_EQ(shell("gcc -O3 -g -fno-pie -no-pie \"$F/clones.c\" -o prog"), 0);
  Module module(identity(), {});
  EXPECT_EQ(named(module, "puts").size(), 1U);
  EXPECT_GE(named(module, "scale").size(), 2U);
  for (const Function& scale : named(module, "scale")) {
    EXPECT_EQ(scale.defined_at.line, 5U);
    EXPECT_FALSE(scale.is_local);
  }
}

TEST_F(Built, ARebuiltFileLendsNoName) {
  for (const std::string link : {"LINK=-Wl,--build-id;", "LINK=-Wl,--build-id=none;"}) {
    ASSERT_EQ(shell(link + "build gcc"), 0);
    const ModuleIdentity ran = identity();
    ASSERT_EQ(shell(link + "mkdir -p old; mv prog old; build gcc -O0"), 0);
    Module rebuilt(ran, {});
    EXPECT_EQ(rebuilt.problem(), Problem::kRebuilt);
    EXPECT_TRUE(rebuilt.functions().empty());
    EXPECT_EQ(Module(ran, {{}, "", {path("old")}}).problem(), Problem::kNoLines);
  }
}

TEST_F(Built, AModuleIsFoundInASysrootOrByItsWindowsName) {
  ASSERT_EQ(shell("build gcc -g; echo text >note"), 0);
  EXPECT_EQ(Module({"/prog"}, {}).problem(), Problem::kMissing);
  EXPECT_EQ(Module({path("note")}, {}).problem(), Problem::kUnreadable);
  EXPECT_EQ(Module({"/prog"}, {{}, folder}).problem(), Problem::kNone);
  EXPECT_EQ(Module({"C:\\Apps\\PROG"}, {{}, "", {folder}}).problem(), Problem::kNone);
}

TEST_F(Built, AnotherBuildsPdbIsRefusedAndExportsRemain) {
  if (!has("llvm-pdbutil")) GTEST_SKIP() << "LLVM is not installed";
  ASSERT_EQ(shell("msvc; mv prog first; msvc /Od; mv first prog"), 0);
  Module module(identity(), {});
  EXPECT_EQ(module.problem(), Problem::kNoSymbols);
  EXPECT_THAT(module.explanation(), HasSubstr("another build"));
  EXPECT_EQ(named(module, "f").size(), 1U);
  EXPECT_TRUE(named(module, "step").empty());
}

TEST_F(Built, OnlyThePdbsDbiAgeHasToMatch) {
  if (!has("llvm-pdbutil")) GTEST_SKIP() << "LLVM is not installed";
  ASSERT_EQ(shell("msvc"), 0);
  const auto raise_age = [&](const std::string& landmark, int distance) {
    std::fstream pdb(path("prog.pdb"), std::ios::binary | std::ios::in | std::ios::out);
    const std::size_t at = std::string(std::istreambuf_iterator<char>(pdb), {}).find(landmark);
    ASSERT_NE(at, std::string::npos);
    pdb.seekp(static_cast<std::streamoff>(at) + distance).put(2);
  };
  raise_age(identity().build_id.substr(0, 16), -4);  // The info stream's comes before the GUID.
  EXPECT_EQ(Module(identity(), {}).problem(), Problem::kNone);
  raise_age("\xFF\xFF\xFF\xFF\x77\x09\x31\x01", 8);  // The DBI stream's signature and version.
  EXPECT_THAT(Module(identity(), {}).explanation(), HasSubstr("another build"));
}

TEST_F(Built, ARelativeCompilationFolderCountsOnce) {
  for (const std::string compiler : {"gcc -gdwarf-5", "clang -gdwarf-5", "gcc -gdwarf-4"}) {
    ASSERT_EQ(shell(R"(mkdir -p src; echo 'void inner(void) {}' >src/inner.h
      printf '#include "src/inner.h"\nint main(void) {}' >outer.c
      )" + compiler +
                    R"( -fdebug-prefix-map="$PWD"=./src outer.c -o prog)"),
              0);
    Module module(identity(), {});
    EXPECT_EQ(named(module, "main").at(0).defined_at.file, "src/outer.c") << compiler;
    EXPECT_EQ(named(module, "inner").at(0).defined_at.file, "src/src/inner.h") << compiler;
  }
}

TEST_F(Built, AnotherBuildsDwzFileIsRefusedAndNamed) {
  if (!has("dwz")) GTEST_SKIP() << "dwz is not installed";
  for (const std::string dwz : {"dwz", "dwz --dwarf-5"}) {
    ASSERT_EQ(shell("for s in right left; do gcc -g -shared -fPIC \"$F/$s/side.c\" -o prog;"
                    "cp prog twin; " +
                    dwz +
                    " -m common prog twin; mkdir -p $s; mv common $s; done;"
                    "mv right/common ."),
              0);
    const Module module(identity(), {});
    EXPECT_EQ(module.problem(), Problem::kNoLines);
    EXPECT_THAT(module.explanation(), HasSubstr("in common, which is missing"));
    EXPECT_EQ(Module(identity(), {{path("left")}}).problem(), Problem::kNone);
  }
}

TEST_F(Built, DamageSpoilsSomeAnswersAndNothingElse) {
  ASSERT_EQ(shell("build gcc -g"), 0);
  std::ifstream in(path(), std::ios::binary);
  const std::string intact(std::istreambuf_iterator<char>(in), {});
  std::mt19937 random(1);
  int resolved = 0;
  for (int round = 0; round < 200; ++round) {
    std::string bytes = intact;
    for (int i = 0; i < 20; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    std::ofstream(path("damaged"), std::ios::binary) << bytes;
    Module module({path("damaged")}, {});
    for (const Function& function : module.functions()) {
      module.frames_at(function.start);
      resolved += module.function_at(function.start).has_value() ? 1 : 0;
    }
  }
  EXPECT_GT(resolved, 1000);
}

TEST_F(Built, LinkageFollowsLibrariesAndTellsKindsApart) {
  ASSERT_EQ(shell(R"(mkdir lib; gcc -shared -fPIC "$F/left/side.c" -o lib/libleft.so
    gcc -fno-exceptions -finstrument-functions "$F/main.cpp" "$F/right/side.c" -Llib -lleft \
      -Wl,-rpath,'$ORIGIN/lib' -o prog
    gcc -static-pie "$F/clones.c" -o alone; chmod u+s alone; printf '#! /bin/sh -e\n' >script)"),
            0);
  const Linkage program(path());
  EXPECT_FALSE(program.is_static() || program.is_set_uid());
  EXPECT_TRUE(program.imports("__cyg_profile_func_enter") && program.defines("right"));
  EXPECT_FALSE(program.imports("right") || program.defines("left"));
  const std::vector<Library> libraries = program.libraries();
  ASSERT_EQ(libraries.size(), 3U);  // The loader comes in through libc.
  EXPECT_THAT(libraries[0].path, EndsWith("/lib/libleft.so"));
  EXPECT_TRUE(Linkage(libraries[1].path).defines("malloc"));
  EXPECT_TRUE(Linkage(path("alone")).is_static() && Linkage(path("alone")).is_set_uid());
  EXPECT_EQ(Linkage(path("script")).kind(), FileKind::kScript);
  EXPECT_EQ(Linkage(path("script")).interpreter(), "/bin/sh");
  EXPECT_EQ(Linkage(path("nothing")).kind(), FileKind::kMissing);
}

}  // namespace
}  // namespace ticktree::symbolizer
