#include <gmock/gmock.h>

#include "test/callgraph/script.h"
#include "trace/error.h"

namespace ticktree::test {
namespace {

using callgraph::Function;
using callgraph::Kind;
using callgraph::Pattern;
using testing::HasSubstr;
using testing::ThrowsMessage;

bool matches(const std::string& pattern, const std::string& name,
             const std::string& parameters = "") {
  return Pattern(pattern).matches({.name = name, .signature = name + parameters});
}

TEST(Pattern, CoversOverloadsAndInstancesUnlessItNamesThem) {
  EXPECT_TRUE(matches("Scene::render", "Scene<int>::render<2>", "(int) const"));
  EXPECT_TRUE(matches("Scene::render()", "Scene::render", "(int)"));
  EXPECT_TRUE(matches("Scene::render(int)", "Scene::render", "(int) const"));
  EXPECT_FALSE(matches("Scene::render(int)", "Scene::render", "(int, int)"));
  EXPECT_FALSE(matches("Scene::render(int) const", "Scene::render", "(int)"));
  EXPECT_FALSE(matches("Scene<char>::render", "Scene<int>::render"));
  EXPECT_FALSE(matches("render", "Scene::render"));
  EXPECT_FALSE(matches("scene::render", "Scene::render"));
}

TEST(Pattern, TakesTypesAsPeopleWriteThem) {
  const std::string string =
      "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
  EXPECT_TRUE(
      matches("f(const std::string &, const char*)", "f", "(" + string + " const&, char const*)"));
  EXPECT_FALSE(matches("f(char*)", "f", "(char const*)"));
}

TEST(Pattern, KnowsOperatorsAnonymousNamespacesAndFoldedNames) {
  EXPECT_TRUE(matches("StreamFacts::operator()", "StreamFacts::operator()", "(int)"));
  EXPECT_TRUE(matches("StreamFacts::operator<", "StreamFacts::operator<", "(StreamFacts const&)"));
  EXPECT_TRUE(matches("multiply", "(anonymous namespace)::multiply", "()"));
  EXPECT_TRUE(matches("set_width", "set_height / set_width"));
}

TEST(Pattern, KeepsGlobsOutOfTemplateArguments) {
  EXPECT_TRUE(matches("log_*", "log_error"));
  EXPECT_FALSE(matches("*Scene*", "std::vector<Scene>::size"));
}

TEST(Pattern, MatchesRegionsByClassAndFunctionsByPlace) {
  const Function region = {.kind = Kind::kRegion, .name = "App:Module:Routine"};
  EXPECT_TRUE(Pattern("App:Module").matches(region));
  EXPECT_FALSE(Pattern("App:Mod").matches(region));
  const Function function = {
      .name = "f", .module_path = "/lib/libz.so.1", .file = "/src/log/sink.cpp"};
  EXPECT_TRUE(Pattern("file:sink.cpp").matches(function));
  EXPECT_TRUE(Pattern("file:log/*").matches(function));
  EXPECT_TRUE(Pattern("module:libz*").matches(function));
  EXPECT_FALSE(Pattern("file:ink.cpp").matches(function));
}

TEST(Rules, StartOffOnlyIfTheFirstCollects) {
  EXPECT_TRUE(rules("hide x\ncollect a\nskip b").rules.starts_off());
  EXPECT_FALSE(rules("skip b\ncollect a").rules.starts_off());
  EXPECT_FALSE(rules("collect a\ndefault on").rules.starts_off());
}

TEST(Rules, ReadTheSameHoweverTheyWereSaved) {
  const std::string clean = rules("default off\ncollect f::{lambda()#1}\nskip b\n").rules.text();
  EXPECT_EQ(rules("\xEF\xBB\xBF DEFAULT\tOff\r\n\r\n# why\rCollect: \"f::{lambda()#1}\" # "
                  "this\r\nskip\xC2\xA0"
                  "b")
                .rules.text(),
            clean);
  EXPECT_EQ(rules(std::string("\xFF\xFEs\0k\0i\0p\0 \0\xE9\0", 14)).rules.text(),
            rules("skip é").rules.text());
  EXPECT_EQ(rules(clean).rules.text(), clean);
}

TEST(Rules, NameTheLineOfAMistake) {
  EXPECT_THAT([] { rules("skip a\n\ncolect b"); }, ThrowsMessage<Error>(HasSubstr("test.rules:3")));
  EXPECT_THAT([] { rules("skip"); }, ThrowsMessage<Error>(HasSubstr("needs a name")));
  EXPECT_THAT([] { rules("default maybe"); }, ThrowsMessage<Error>(HasSubstr("`on` or `off`")));
}

TEST(Rules, ThatMatchNothingAreReportedWithTheNearestNames) {
  const auto entries =
      Script({enter("render", 0), leave(1)}).profile(rules("skip rendr")).diagnostics.entries();
  EXPECT_THAT(entries.at(0).message, HasSubstr("`skip rendr`: Did you mean render?"));
}

}  // namespace
}  // namespace ticktree::test
