// Five sorts on the same shuffled numbers. Which one takes the time?
//
//   ticktree cc g++ -O2 -g sorts.cpp -o sorts
//   ticktree run ./sorts [COUNT]
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

using Numbers = std::vector<int>;

// A function that the optimiser inlines is part of its caller, unless the program is built with
// `ticktree cc --every-function`. These steps stay apart so that the tree has something to show.
#define STEP [[gnu::noinline]]

// Orders each pair that is `gap` apart, and tells whether any was out of order.
STEP bool sweep(Numbers& numbers, size_t gap) {
  bool swapped = false;
  for (size_t i = 0; i + gap < numbers.size(); ++i) {
    if (numbers[i] > numbers[i + gap]) {
      std::swap(numbers[i], numbers[i + gap]);
      swapped = true;
    }
  }
  return swapped;
}

void bubble_sort(Numbers& numbers) {
  while (sweep(numbers, 1)) {
  }
}

void comb_sort(Numbers& numbers) {
  for (size_t gap = numbers.size(); gap > 1; gap = gap * 10 / 13) sweep(numbers, gap);
  while (sweep(numbers, 1)) {
  }
}

STEP void sift_down(Numbers& numbers, size_t root, size_t end) {
  for (size_t child = 2 * root + 1; child < end; root = child, child = 2 * root + 1) {
    if (child + 1 < end && numbers[child] < numbers[child + 1]) ++child;
    if (numbers[root] >= numbers[child]) return;
    std::swap(numbers[root], numbers[child]);
  }
}

void heap_sort(Numbers& numbers) {
  for (size_t root = numbers.size() / 2; root-- > 0;) sift_down(numbers, root, numbers.size());
  for (size_t end = numbers.size(); end-- > 1;) {
    std::swap(numbers[0], numbers[end]);
    sift_down(numbers, 0, end);
  }
}

STEP void merge_halves(int* first, int* middle, int* last, int* scratch) {
  std::copy(scratch, std::merge(first, middle, middle, last, scratch), first);
}

void merge_sort(Numbers& numbers) {
  const size_t size = numbers.size();
  Numbers scratch(size);
  int* const data = numbers.data();
  for (size_t width = 1; width < size; width *= 2) {
    for (size_t at = 0; at + width < size; at += 2 * width) {
      merge_halves(data + at, data + at + width, data + std::min(at + 2 * width, size),
                   scratch.data());
    }
  }
}

// Moves the last number to its final place, with the smaller ones before it.
STEP int* place_pivot(int* first, int* last) {
  int* boundary = first;
  for (int* number = first; number != last - 1; ++number) {
    if (*number < last[-1]) std::swap(*number, *boundary++);
  }
  std::swap(*boundary, last[-1]);
  return boundary;
}

STEP void sort_range(int* first, int* last) {
  if (last - first < 2) return;
  int* const pivot = place_pivot(first, last);
  sort_range(first, pivot);
  sort_range(pivot + 1, last);
}

void quick_sort(Numbers& numbers) { sort_range(numbers.data(), numbers.data() + numbers.size()); }

STEP bool sorts_correctly(void (*sort)(Numbers&), Numbers numbers) {
  sort(numbers);
  return std::is_sorted(numbers.begin(), numbers.end());
}

int main(int argc, char** argv) {
  const long count = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 4000;
  if (count < 1 || count > 1000000) {
    std::fputs("usage: sorts [COUNT], with COUNT from 1 to 1000000\n", stderr);
    return 2;
  }
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), std::mt19937(1));

  for (const auto sort : {quick_sort, comb_sort, heap_sort, merge_sort, bubble_sort}) {
    if (!sorts_correctly(sort, numbers)) return 1;
  }
  std::printf("Sorted %ld numbers in five ways.\n", count);
}
