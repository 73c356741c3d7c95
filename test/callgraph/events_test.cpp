// The encoding of single events, and what the hooks are taken to cost.
#include <gtest/gtest.h>

#include "test/callgraph/script.h"
#include "trace/format/decoder.h"

namespace ticktree::test {
namespace {

std::vector<std::uint64_t> numbers_of(const format::Fields& fields) {
  return {fields.values, fields.values + fields.size};
}

// By way of its words, in a trace that has 100 sites.
template <typename Event>
Event decoded(const Event& written) {
  format::Word words[format::kMaxEventWords];
  format::Word* end = words;
  for (const std::uint64_t number : numbers_of(written.encode()))
    end = format::encode_field(end, number);
  return {Event::decode({words, end, 100})};
}

template <typename Event>
void expect_round_trip(const Event& written, const std::vector<std::uint64_t>& in_version_1) {
  EXPECT_EQ(numbers_of(written.encode()), in_version_1) << Event::kCode;
  EXPECT_EQ(numbers_of(decoded(written).encode()), in_version_1) << Event::kCode;
}

TEST(Events, KeepTheFieldsOfVersion1) {
  using namespace format::event;  // NOLINT(google-build-using-namespace)
  expect_round_trip(Resume{90, 2}, {90, 2});
  expect_round_trip(Omitted{5}, {5});
  expect_round_trip(Clock{1, 2}, {1, 2});
  expect_round_trip(Value{90, format::NumberType::kUnsigned, 7}, {90, 2, 7});
  expect_round_trip(Marker{90, 0xFFFFFF}, {90, 0x1000000});
  expect_round_trip(Marker{90, -1}, {90, 0});
  expect_round_trip(BasicBlock{90}, {90});
  expect_round_trip(Allocation{90, 1, 2, 91, 3, 4, 5}, {90, 1, 2, 91, 3, 4, 5});
  expect_round_trip(Free{90, 1, 2}, {90, 1, 2});
  expect_round_trip(Keep{90, 1}, {90, 1});
  expect_round_trip(DestroyHeap{90, 1}, {90, 1});
  expect_round_trip(Resident{9}, {0, 9});
  expect_round_trip(Lost{90, 8, true}, {90, 8, 1});
  expect_round_trip(Scanned{90}, {90});
  expect_round_trip(OffCpu{1, 2}, {0, 1, 2});
  expect_round_trip(WaitsFor{1, 2}, {0, 1, 2});
  expect_round_trip(Released{1, 2}, {0, 1, 2});
  expect_round_trip(FileAccess{90, format::FileUse::kSync, false, 0}, {90, 3, 1});
  expect_round_trip(FileAccess{90, format::FileUse::kRead, true, 0}, {90, 1, 0});
}

TEST(Events, NeverNameASiteThatDoesNotExist) {
  EXPECT_EQ(decoded(format::event::BasicBlock{100}).site, format::kUnknownSite);
}

TEST(Events, HoldNumbersOfAnyWidth) {
  for (unsigned bits = 0; bits < 64; ++bits) {
    const std::uint64_t number = UINT64_MAX >> bits;
    expect_round_trip(format::event::Free{90, number, number / 3}, {90, number, number / 3});
  }
}

TEST(Events, ReadZerosPastAFieldThatIsCutShort) {
  const format::Word words[] = {format::kFieldTag | format::kFieldContinues | 5,
                                format::kFieldTag | 1};
  format::FieldCursor in(words, words + 1, 100);
  EXPECT_EQ(in.number(), 5);
  EXPECT_EQ(in.number(), 0);
}

TEST(CostModel, TakesMutedCallsOutOfLinesAsOutOfFunctions) {
  const format::HookCost cost = {.inside = 4 * 256, .outside = 6 * 256, .tally = 100 * 256};
  const Script script({enter("f", 0), basic_block("first", 0), muted_call("g"), muted_call("g"),
                       muted_call("g"), leave(1000)},
                      1000, cost);
  const callgraph::Profile profile = script.profile();
  EXPECT_EQ(row(profile, "f").self.time, 1000 - 300 - 4);
  // A block's end costs half of a call's two stamps, whichever of them it is.
  EXPECT_EQ(profile.lines.begin()->second.time, 1000 - 300 - (4 + 6) / 2);
}

}  // namespace
}  // namespace ticktree::test
