#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>

#include "trace/format/sizes.h"
#include "trace/format/totals.h"
#include "trace/packing.h"

namespace ticktree::test {
namespace {

using format::Word;

TEST(Checksum, IsXxh64) {
  const std::string text = "Nobody inspects the spammish repetition";
  EXPECT_EQ(format::checksum("", 0), 0xEF46DB3751D8E999);
  EXPECT_EQ(format::checksum(text.data(), text.size()), 0xFBCEA83C8A378BF1);
}

TEST(Sizes, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(format::parse_size("4096"), 4096);
  EXPECT_EQ(format::parse_size("64k"), 64 << 10);
  EXPECT_EQ(format::parse_size("1.5G"), 1536 << 20);
  EXPECT_EQ(format::parse_size("16 MiB"), 16 << 20);
  for (const char* bad : {"", "lots", "-1M", "1Mx", "99999999999999999999", "9999999999T"})
    EXPECT_EQ(format::parse_size(bad), 0) << bad;
}

TEST(Durations, FallInABucketThatHoldsThem) {
  for (std::uint64_t duration = 0; duration < format::kLongestBucketed;
       duration += 1 + duration / 7) {
    EXPECT_LE(format::bucket_start(format::bucket_of(duration)), duration);
    EXPECT_GT(format::bucket_start(format::bucket_of(duration) + 1), duration);
  }
  EXPECT_EQ(format::bucket_of(UINT64_MAX), format::kBuckets - 1);
}

TEST(Packing, GivesBackAnyWords) {
  std::mt19937 random(1);
  for (const std::size_t count : {16, 17, 1000, 32000}) {
    std::vector<Word> words(count);
    for (Word& word : words) word = static_cast<Word>(random() >> random() % 3 * 8);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(words.data());
    format::ChunkHeader header = {.type = format::ChunkType::kEvents};
    trace::Bytes stored;
    trace::Bytes plain;
    trace::Packer().pack(header, bytes, count * sizeof(Word), stored);
    ASSERT_TRUE(trace::Unpacker().unpack(header, stored, plain));
    EXPECT_EQ(plain, trace::Bytes(bytes, bytes + count * sizeof(Word)));
  }
}

// Entries, exits, tallies, and fields that mostly repeat.
std::vector<Word> words_of_a_program(std::uint32_t sites) {
  std::mt19937 random(sites);
  std::vector<Word> words;
  for (std::uint64_t ticks = 0; words.size() < 30000; ticks += random() % 600) {
    const auto site = static_cast<Word>(format::kFirstRealSite + random() % sites);
    words.push_back(random() % 9 ? format::event_word(random() % 2 ? site : format::kExit, ticks)
                                 : format::kTallyTag + site);
    for (int field = 0; field < 3 && random() % 40 == 0; ++field)
      words.push_back(static_cast<Word>(format::kFieldTag | random() % 2));
  }
  return words;
}

trace::Planes planes_of(const std::vector<Word>& words) {
  trace::Planes planes;
  const auto sizes =
      trace::split(reinterpret_cast<const std::uint8_t*>(words.data()), words.size(), planes);
  for (std::size_t i = 0; i < planes.size(); ++i) planes[i].resize(sizes[i]);
  return planes;
}

TEST(Planes, GiveBackAProgramsWordsWithFewerOrMoreSymbolsThanSlots) {
  for (const std::uint32_t sites : {1, 20, 5000}) {
    const std::vector<Word> words = words_of_a_program(sites);
    std::vector<Word> joined(words.size());
    ASSERT_TRUE(trace::join(planes_of(words), reinterpret_cast<std::uint8_t*>(joined.data())));
    EXPECT_EQ(joined, words);
  }
}

TEST(Planes, AreRefusedIfOneEndsTooSoon) {
  std::vector<Word> words = words_of_a_program(20);
  const trace::Planes whole = planes_of(words);
  for (const trace::Plane plane : {trace::kTicks, trace::kLiterals, trace::kFields}) {
    for (const std::size_t size : {whole[plane].size() - 1, whole[plane].size() / 2}) {
      trace::Planes cut = whole;
      cut[plane].resize(size);
      EXPECT_FALSE(trace::join(cut, reinterpret_cast<std::uint8_t*>(words.data()))) << plane;
    }
  }
}

struct Host {
  static void* allocate(std::size_t bytes) { return std::calloc(bytes, 1); }
  static void release(void* block, std::size_t /*bytes*/) { std::free(block); }
  static std::uint32_t function_of(std::uint32_t site) { return site; }
  static std::uint16_t state_below(std::uint16_t /*state*/, std::uint32_t /*key*/) { return 0; }
  static bool measures(std::uint16_t /*state*/) { return true; }
  static void ended(std::uint32_t /*key*/, std::uint64_t /*ticks*/, std::uint64_t /*began*/) {}
};

TEST(Durations, AreCountedAlikeBeforeAndAfterTheirRowsAreBusy) {
  constexpr std::uint32_t kRows = 40;
  format::DurationTable<Host> table;
  ASSERT_TRUE(table.start());
  std::mt19937 random(3);
  std::vector<std::vector<std::uint64_t>> added(kRows + 1);
  for (std::uint32_t rows = 1; rows <= kRows; ++rows) {
    ASSERT_EQ(table.add_row(rows), rows);
    for (int call = 0; call < 1000; ++call) {
      const std::size_t row = 1 + random() % rows;
      table.add(table.rows()[row],
                added[row].emplace_back(row * 250 + (random() >> (12 + call % 20))));
    }
  }
  for (std::uint32_t index = 1; index <= kRows; ++index) {
    std::map<std::uint32_t, std::uint64_t> expected;
    std::map<std::uint32_t, std::uint64_t> found;
    for (const std::uint64_t duration : added[index]) ++expected[format::bucket_of(duration)];
    const auto& row = table.rows()[index];
    table.for_each_bucket(row, [&](auto bucket, auto count) { found[bucket] = count; });
    EXPECT_EQ(found, expected);
    EXPECT_EQ(row.min, std::ranges::min(added[index]));
    EXPECT_EQ(row.max, std::ranges::max(added[index]));
    EXPECT_EQ(row.sum, std::reduce(added[index].begin(), added[index].end()));
  }
  table.release();
}

TEST(TreeBuilder, CountsASitesTimeOnceUnderRecursion) {
  constexpr std::uint32_t kSite = format::kFirstRealSite;
  constexpr std::uint32_t kExit = format::kExit;
  std::vector<Word> words;
  // Three deep with two calls at the bottom, and then once more alone. Each event is 10 ticks on.
  for (const std::uint32_t code :
       {kSite, kSite, kSite, kExit, kSite, kExit, kExit, kExit, kSite, kExit})
    words.push_back(format::event_word(code, 10 * (words.size() + 1)));
  for (std::size_t cut = 0; cut <= words.size(); ++cut) {
    format::TreeBuilder<Host> builder({}, {}, false, 100);
    ASSERT_TRUE(builder.prepare(100, 20));
    format::Decoder decoder;
    decoder.decode(words.data(), words.data() + cut, 0, false, 100, builder);
    format::FieldWriter nowhere([](std::uint8_t /*byte*/) {});
    builder.save(nowhere);
    decoder.decode(words.data() + cut, words.data() + words.size(), decoder.now, true, 100,
                   builder);
    EXPECT_EQ(builder.site(kSite).calls, 5);
    EXPECT_EQ(builder.site(kSite).time, (70 + 10) * format::kFinePerTick) << cut;
  }
}

TEST(TreeBuilder, KeepsItsTotalsWhenItIsCapped) {
  constexpr std::uint32_t kCap = 50;
  format::TreeBuilder<Host> builder({}, {}, false, kCap);
  ASSERT_TRUE(builder.prepare(100, 20));
  std::mt19937 random(2);
  for (int round = 0; round < 1000; ++round) {
    for (int depth = 0; depth < 10; ++depth)
      builder.enter(format::kFirstRealSite + random() % 8), builder.advance(3);
    for (int depth = 0; depth < 10; ++depth) builder.leave(format::kExit);
  }
  std::uint64_t calls = 0;
  std::uint64_t ticks = 0;
  for (const format::TreeNode& node : builder.nodes()) calls += node.calls, ticks += node.self;
  EXPECT_EQ(calls, 10000);
  EXPECT_EQ(ticks, 30000);
  EXPECT_LE(builder.nodes().size(), 4 * kCap);
}

TEST(Decoder, HidesOmittedFramesAndStaysBalanced) {
  std::vector<Word> words = {format::event_word(format::kOmitted, 0), format::kFieldTag | 3};
  words.insert(words.end(), 4, format::event_word(format::kExit, 1));
  format::TreeBuilder<Host> builder({}, {}, false, 100);
  ASSERT_TRUE(builder.prepare(100, 20));
  format::Decoder decoder;
  decoder.decode(words.data(), words.data() + 4, 0, false, 100, builder);
  EXPECT_EQ(builder.depth(), 1);
  decoder.decode(words.data() + 4, words.data() + 6, 1, true, 100, builder);
  EXPECT_EQ(builder.depth(), 0);
  EXPECT_EQ(decoder.faults, 1);
}

}  // namespace
}  // namespace ticktree::test
