#include "symbolizer/names/names.h"

#include <gmock/gmock.h>

#include <set>

#include "symbolizer/names/declaration.h"
#include "symbolizer/names/unicode.h"
#include "symbolizer/names/variants.h"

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

TEST(Demangle, ReadsBothOfRustsSchemes) {
  const Name v0 = demangle("_RNvXCs1bWtsusOCOJ_5storeINtB2_6LedgeryENtB2_6Record6record.llvm.1");
  if (v0.name.starts_with("_R")) GTEST_SKIP() << "built without libiberty";
  EXPECT_EQ(v0.name, "store::Ledger<u64>::record");
  EXPECT_EQ(v0.signature, "<store::Ledger<u64> as store::Record>::record");
  const std::string legacy =
      "_ZN58_$LT$store..Ledger$LT$u64$GT$$u20$as$u20$store..Record$GT$6record17h";
  const Name one = demangle(legacy + "0123456789abcdefE");
  EXPECT_EQ(one.name, v0.name);
  EXPECT_NE(one.signature, demangle(legacy + "fedcba9876543210E").signature);
}

TEST(Variants, RankFromTheOuterToTheInner) {
  EXPECT_GT(variant_rank("_ZN1AD0Ev"), variant_rank("_ZN1AD1Ev"));
  EXPECT_GT(variant_rank("_ZN1AD1Ev"), variant_rank("_ZN1AD2Ev"));
  EXPECT_GT(variant_rank("_ZN1AC1IiEET_"), variant_rank("_ZN1AC2IiEET_"));
  EXPECT_GT(variant_rank("_ZN1AD2Ev"), variant_rank("_ZN1AD2Ev.part.0"));
  EXPECT_GT(variant_rank("f.constprop.0"), variant_rank("f.part.0.isra.0"));
  EXPECT_EQ(variant_rank("f.constprop.0"), variant_rank("f"));
  EXPECT_EQ(variant_rank("_ZN1A4LCD0Ev"), kOrdinaryRank);
}

TEST(Shorten, KeepsTheStartOfAClassThatAloneTellsMethodsApart) {
  const std::string one = "db::InternalKeyComparator::Compare";
  const std::string other = "db::BytewiseComparatorImpl::Compare";
  EXPECT_THAT(shorten({{one, one + "(int)"}, {other, other + "(int)"}}, 24),
              testing::ElementsAre("InternalKeyC...::Compare", "BytewiseComp...::Compare"));
}

TEST(Unicode, SpellsOutWhatIsNotPrintableAndKeepsTheRest) {
  EXPECT_EQ(printable("é→😀"), "é→😀");
  EXPECT_EQ(printable("\n\xC2\x9B\xEF\xBF\xBE"), R"(\x0a\u009b\ufffe)");
  EXPECT_EQ(printable("\xC0\x9B \xED\xA0\x80 \xE2\x80"), R"(\xc0\x9b \xed\xa0\x80 \xe2\x80)");
  EXPECT_EQ(valid_utf8("a\xE2\x80"), "a\uFFFD");
  EXPECT_EQ(columns_of("é→\xFF"), 3U);
}

}  // namespace
}  // namespace ticktree::symbolizer
