// Everyday application C++: small classes, virtual calls and standard containers find
// shortest paths on a grid.
#include <cstdint>
#include <functional>
#include <memory>
#include <queue>
#include <unordered_map>
#include <utility>
#include <vector>

namespace routes {

struct Terrain {
  virtual ~Terrain() = default;
  virtual unsigned cost(int cell) const = 0;
};

struct Road final : Terrain {
  unsigned cost(int) const override { return 1; }
};

struct Hill final : Terrain {
  unsigned cost(int cell) const override { return 3 + cell % 5; }
};

class Grid {
 public:
  explicit Grid(int side) : side_(side) {
    for (unsigned cell = 0; cell < static_cast<unsigned>(side * side); ++cell) {
      if ((cell * 2654435761u >> 16) % 3 == 0) {
        cells_.push_back(std::make_unique<Hill>());
      } else {
        cells_.push_back(std::make_unique<Road>());
      }
    }
  }

  int size() const { return side_ * side_; }
  unsigned cost(int cell) const { return cells_[cell]->cost(cell); }

  std::vector<int> neighbours(int cell) const {
    std::vector<int> found;
    if (column(cell) > 0) found.push_back(cell - 1);
    if (column(cell) < side_ - 1) found.push_back(cell + 1);
    if (cell >= side_) found.push_back(cell - side_);
    if (cell < size() - side_) found.push_back(cell + side_);
    return found;
  }

 private:
  int column(int cell) const { return cell % side_; }

  int side_;
  std::vector<std::unique_ptr<Terrain>> cells_;
};

unsigned shortest(const Grid& grid, int from, int to) {
  using Step = std::pair<unsigned, int>;
  std::priority_queue<Step, std::vector<Step>, std::greater<>> open;
  std::unordered_map<int, unsigned> settled;
  open.emplace(0, from);
  while (!open.empty()) {
    const auto [distance, cell] = open.top();
    open.pop();
    if (cell == to) return distance;
    if (!settled.emplace(cell, distance).second) continue;
    for (const int next : grid.neighbours(cell)) {
      if (settled.count(next) == 0) open.emplace(distance + grid.cost(next), next);
    }
  }
  return 0;
}

}  // namespace routes

std::uint64_t phase_routes() {
  const routes::Grid grid(250);
  std::uint64_t sum = 0;
  for (int trip = 0; trip < 10; ++trip)
    sum += routes::shortest(grid, trip * 7, grid.size() - 1 - trip);
  return sum;
}
