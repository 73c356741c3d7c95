// Follows the heap by linking alone: no instrumentation, no launcher, no change to the source.
//
//   g++ -O2 -g word_count.cpp -o word_count $(pkg-config --libs ticktree-heap)
//   ./word_count && ticktree memory --by path
#include <cstdio>
#include <map>
#include <string>
#include <vector>

std::vector<std::string> make_words(int count) {
  std::vector<std::string> words;
  words.reserve(count);
  for (int i = 0; i < count; ++i)
    words.push_back("a word too long to be short " + std::to_string(i % 500));
  return words;
}

std::map<std::string, int> count_words(const std::vector<std::string>& words) {
  std::map<std::string, int> counts;
  for (const std::string& word : words) ++counts[word];
  return counts;
}

int main() { std::printf("%zu different words\n", count_words(make_words(20000)).size()); }
