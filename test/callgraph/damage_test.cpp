// Whatever happens to a trace, a reader gives what is intact and says so, or refuses clearly.
#include <gmock/gmock.h>

#include <fstream>

#include "callgraph/aggregate/build_profile.h"
#include "test/callgraph/script.h"
#include "trace/error.h"

namespace ticktree::test {
namespace {

namespace fs = std::filesystem;

class Damage : public testing::TestWithParam<bool> {
 protected:
  Damage() {
    bytes.resize(fs::file_size(path));
    std::ifstream(path, std::ios::binary)
        .read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  }

  // Nothing if it is refused.
  std::optional<callgraph::Profile> read(const std::string& damaged) const {
    const fs::path copy = fs::path(path) += ".damaged";
    std::ofstream(copy, std::ios::binary) << damaged;
    try {
      callgraph::Recording recording = script.open(copy);
      return callgraph::build_profile(recording, {});
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  static bool warns(const callgraph::Profile& profile) {
    return !profile.diagnostics.losses().entries().empty();
  }

  std::mt19937 random{5};
  const Script script{random_steps(random, 2000), 200};
  const fs::path path = GetParam() ? script.sealed() : script.path;
  const callgraph::Profile whole = script.profile();
  std::string bytes;
};

TEST_P(Damage, ACutIsNeverSilent) {
  std::uint64_t most_calls = 0;
  for (std::size_t size = 0; size < bytes.size(); size += 1 + random() % 200) {
    const auto profile = read(bytes.substr(0, size));
    if (!profile) continue;
    EXPECT_TRUE(warns(*profile)) << size;
    EXPECT_LE(profile->calls, whole.calls);
    most_calls = std::max(most_calls, profile->calls);
  }
  EXPECT_GT(most_calls, whole.calls * 8 / 10);
}

TEST_P(Damage, AFlippedBitCostsAChunkAtMost) {
  constexpr std::size_t kUnchecked =
      sizeof(format::FileHeader) + sizeof(format::ChunkHeader) + sizeof(format::ProcessHeader);
  for (int round = 0; round < 150; ++round) {
    std::string damaged = bytes;
    const std::size_t at = kUnchecked + random() % (bytes.size() - kUnchecked);
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << random() % 8);
    const auto profile = read(damaged);
    ASSERT_TRUE(profile) << at;
    EXPECT_TRUE(warns(*profile) || paths(*profile) == paths(whole)) << at;
    EXPECT_GE(profile->calls, whole.calls - 200) << at;
  }
}

TEST_P(Damage, ANewerFormatIsRefusedByName) {
  bytes[offsetof(format::FileHeader, version)] = 99;
  std::ofstream(path, std::ios::binary) << bytes;
  EXPECT_THAT([&] { script.open(path); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("format version 99")));
}

INSTANTIATE_TEST_SUITE_P(RawAndSealed, Damage, testing::Bool());

}  // namespace
}  // namespace ticktree::test
