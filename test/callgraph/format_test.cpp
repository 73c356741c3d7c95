#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "trace/format/sizes.h"
#include "trace/format/tree_builder.h"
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

struct Host {
  static void* allocate(std::size_t bytes) { return std::calloc(bytes, 1); }
  static void release(void* block, std::size_t /*bytes*/) { std::free(block); }
  static std::uint32_t function_of(std::uint32_t site) { return site; }
  static std::uint16_t state_below(std::uint16_t /*state*/, std::uint32_t /*key*/) { return 0; }
  static bool measures(std::uint16_t /*state*/) { return true; }
  static void ended(std::uint32_t /*key*/, std::uint64_t /*ticks*/, std::uint64_t /*began*/) {}
};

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
