#include <numeric>

volatile int numbers[1000];

int main() { return std::accumulate(numbers, numbers + 1000, 0); }
