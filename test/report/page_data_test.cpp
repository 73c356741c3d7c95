#include <gtest/gtest.h>

#include <map>
#include <random>

#include "report/html/sources.h"
#include "report/html/trees.h"

namespace ticktree::report {
namespace {

using callgraph::NodeId;

TEST(FunctionBody, EndsAtItsOwnBrace) {
  EXPECT_EQ(last_line_of_body({"int f() { return 1; }", "int g() {}"}, 1), 1U);
  EXPECT_EQ(last_line_of_body({"int f()", "{", "  if (a) {", "  }", "}", "int g() {}"}, 1), 5U);
}

TEST(FunctionBody, IgnoresCommentsAndLiterals) {
  EXPECT_EQ(
      last_line_of_body({"void f() {  // }", "/* }", "} */", R"(g("\"}", '}', 1'000); })", "{"}, 1),
      4U);
}

TEST(FunctionBody, GoesPastInitializersAndDefaults) {
  EXPECT_EQ(last_line_of_body({"A(B b = {})", "  : b_{b},", "    c_{1} {", "}", "int x;"}, 1), 4U);
}

TEST(FunctionBody, CountsOneBranchOfACondition) {
  EXPECT_EQ(
      last_line_of_body(
          {"void f() {", "#if A", "if (a) {", "#else", "if (b) {", "#endif", "}", "}", ""}, 1),
      8U);
}

TEST(FunctionBody, OfALambdaEndsWithItsStatement) {
  EXPECT_EQ(last_line_of_body({"sort(v, [](int a) {", "  return a;", "});", "next();"}, 1), 3U);
}

TEST(PrunedTrees, KeepEachFunctionsCallsAndSelfTime) {
  const auto functions = std::make_shared<callgraph::FunctionTable>();
  std::vector<callgraph::FunctionId> ids;
  for (const char* name : {"a", "b", "c", "d", "e"})
    ids.push_back(functions->intern({.name = name, .signature = name}));
  std::mt19937 random(1);
  std::vector<callgraph::Profile> threads(1);
  callgraph::Profile& whole = threads[0];
  whole.functions = functions;
  for (int i = 0; i < 5000; ++i) {
    const NodeId id =
        whole.tree.child(random() % whole.tree.nodes.size(), ids[random() % ids.size()]);
    whole.tree.nodes[id].calls += 1;
    whole.tree.nodes[id].self.time += random() % 1000;
  }
  whole.derive();

  const PrunedTrees pruned = prune_trees(threads, *functions, 50);
  callgraph::Profile small;
  small.functions = functions;
  small.tree = pruned.threads[0].tree;
  small.derive();
  EXPECT_LE(small.tree.nodes.size(), 50 * (ids.size() + 2));
  EXPECT_EQ(small.total().time, whole.total().time);
  for (const callgraph::Row& row : whole.rows) {
    EXPECT_EQ(small.row_of(row.function)->calls, row.calls);
    EXPECT_EQ(small.row_of(row.function)->self.time, row.self.time);
  }
}

}  // namespace
}  // namespace ticktree::report
