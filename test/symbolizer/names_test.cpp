#include "symbolizer/names/names.h"

#include <gmock/gmock.h>

#include <set>

#include "symbolizer/names/declaration.h"

namespace ticktree::symbolizer {
namespace {

TEST(Demangle, GivesTheQualifiedNameAlone) {
  for (const auto& [symbol, name] : std::initializer_list<std::pair<const char*, const char*>>{
           {"f", "f"},
           {"f.constprop.0.cold", "f"},
           {"step.lto_priv.1", "step"},
           {"main._omp_fn.0", "main._omp_fn.0"},
           {"_ZL1gv.__uniq.123.llvm.4", "g"},
           {"_ZN1A4nameB5cxx11Ev", "A::name"},
           {"_ZNK1AclEi", "A::operator()"},
           {"_ZNK1AltERKS_", "A::operator<"},
           {"_Znam", "operator new[]"},
           {"_ZNK1AcvPFviEEv", "A::operator void (*)(int)"},
           {"_Z1fIiEPFvcET_", "f<int>"},
           {"_ZN12_GLOBAL__N_11gEv", "(anonymous namespace)::g"},
           {"_ZZ3runiENKUliE_clEi", "run::{lambda(int)#1}::operator()"},
           {"_ZThn8_N1A1gEv", "non-virtual thunk to A::g"},
           {"?get@C@ns@@QEBAHH@Z", "ns::C::get"},
           {"_ZN1AI", "A<...>"},
           {"_Z", "_Z"}}) {
    EXPECT_EQ(demangle(symbol).name, name);
  }
  EXPECT_EQ(demangle("_ZNKR1A1gEi.isra.0").signature, "A::g(int) const &");
}

TEST(Demangle, NamesATemplateOfAnyLength) {
  for (const int count : {800, 20'000}) {
    std::string symbol = "_ZN2ns3BoxIJ";
    for (int i = 0; i < count; ++i) symbol += "Li" + std::to_string(i) + "E";
    EXPECT_EQ(without_template_arguments(demangle(symbol + "EE4openEv").name), "ns::Box::open");
  }
}

TEST(SplitDeclaration, DropsAnyReturnType) {
  EXPECT_EQ(split_declaration("void (*f<int>(int))(char)").signature, "f<int>(int)");
  EXPECT_EQ(split_declaration("decltype ({parm#1}+(1)) f<int>(int)").name, "f<int>");
  EXPECT_EQ(split_declaration("std::enable_if<(1)<(2), A>::type& f<1>()").name, "f<1>");
  EXPECT_EQ(split_declaration("public: int __cdecl A::g(int) const").signature, "A::g(int) const");
}

TEST(Names, OperatorsKeepTheirBrackets) {
  EXPECT_EQ(without_template_arguments("A<B<int> >::operator<< <int>"), "A::operator<<");
  EXPECT_EQ(without_template_arguments("A<int>::operator->"), "A::operator->");
}

TEST(Names, OnlyTheStandardLibraryCountsAsIt) {
  EXPECT_TRUE(is_standard_library("std::vector<Mine>::size"));
  EXPECT_FALSE(is_standard_library("mine<std::string>"));
  EXPECT_FALSE(is_standard_library("std::abs / mine"));
}

TEST(Shorten, SaysOnlyWhatTellsFunctionsApart) {
  std::vector<Name> names;
  for (const char* text :
       {"V<int>::push(int)", "g(int)", "g(char)", "h<ns::A>()", "h<B>()", "g(int)"}) {
    names.push_back(split_declaration(text));
  }
  EXPECT_THAT(shorten(names, 40),
              testing::ElementsAre("V::push", "g(int)", "g(char)", "h<A>", "h<B>", "g(int)"));
}

TEST(Shorten, DoesNotTellConstructorsApartByDroppingTheirClass) {
  const std::string json = "lib::basic_json<std::map, std::vector, bool, long, double, Serializer>";
  const std::vector<Name> names = {
      split_declaration(json + "::basic_json(int)"),
      split_declaration(json + "::basic_json<Array&, Array, 0>(Array&)")};
  EXPECT_THAT(shorten(names, 40), testing::ElementsAre("lib::basic_json::basic_json(int)",
                                                       "...basic_json<Array&, Array, 0>"));
}

TEST(Shorten, KeepsLabelsDistinctAtAnyWidth) {
  std::vector<Name> names;
  for (int i = 0; i < 50; ++i) {
    names.push_back(split_declaration("outer::inner::work(Long, " + std::to_string(i) + ")"));
  }
  for (std::size_t width = 2; width < 40; ++width) {
    const std::vector<std::string> labels = shorten(names, width);
    EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), names.size());
    for (const std::string& label : labels) EXPECT_LE(label.size(), width);
  }
}

}  // namespace
}  // namespace ticktree::symbolizer
