#include "callgraph/answers/clues.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

namespace ticktree::callgraph {
namespace {

constexpr std::size_t kMostClues = 3;
constexpr std::size_t kMostPoints = 8192;   // That a trend is judged by.
constexpr std::size_t kMostDistinct = 256;  // Beyond these, a value of its own is nothing unusual.
constexpr std::size_t kFewestCalls = 10;
constexpr double kClearlySlower = 2;
constexpr double kLeastCorrelation = 0.7;
constexpr double kMostChance = 0.001;  // That a clue is a coincidence; each value gets a few tries.

struct Point {
  double size;
  double duration_ns;
};

std::optional<double> size_of(const Value& value) {
  if (value.type == Value::Type::kText) return static_cast<double>(value.text.size());
  const bool is_amount = value.type == Value::Type::kSigned ||
                         value.type == Value::Type::kUnsigned || value.type == Value::Type::kFloat;
  return is_amount && std::isfinite(value.number().value_or(0)) ? value.number() : std::nullopt;
}

// Ties share their mean rank.
std::vector<double> ranks_of(const std::vector<Point>& points, double Point::*field) {
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return points[i].*field; });
  std::vector<double> ranks(points.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && points[order[end]].*field == points[order[first]].*field) ++end;
    for (std::size_t i = first; i < end; ++i)
      ranks[order[i]] = static_cast<double>(first + end - 1) / 2;
  }
  return ranks;
}

// Spearman's, which a few preempted calls cannot move.
double rank_correlation(const std::vector<Point>& points) {
  const std::vector<double> sizes = ranks_of(points, &Point::size);
  const std::vector<double> durations = ranks_of(points, &Point::duration_ns);
  const double middle = static_cast<double>(points.size() - 1) / 2;
  double both = 0;
  double of_sizes = 0;
  double of_durations = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    both += (sizes[i] - middle) * (durations[i] - middle);
    of_sizes += (sizes[i] - middle) * (sizes[i] - middle);
    of_durations += (durations[i] - middle) * (durations[i] - middle);
  }
  return both > 0 ? both / std::sqrt(of_sizes * of_durations) : 0;
}

double median_of(std::span<Point> points, double Point::*field) {
  const auto middle = points.begin() + static_cast<std::ptrdiff_t>(points.size() / 2);
  std::ranges::nth_element(points, middle, {}, field);
  return (*middle).*field;
}

// The other calls, parted by whether they are like the slow one.
struct Split {
  Durations alike;
  Durations others;

  // The slow call was picked for being slow, and so is no evidence.
  bool sets_apart(Nanoseconds slow_ns) const {
    if (!alike.count() || others.count() < kFewestCalls / 2) return false;
    const auto own = static_cast<double>(alike.percentile(0.5));
    const auto usual = static_cast<double>(std::max<Nanoseconds>(others.percentile(0.5), 1));
    // By ratio, they have to lie about half of the way to the slow call.
    if (own < kClearlySlower * usual || 2 * own < std::sqrt(static_cast<double>(slow_ns) * usual))
      return false;
    const Nanoseconds bar = std::llround(std::sqrt(own * usual));
    const auto share_over = [bar](const Durations& durations, double prior) {
      return (static_cast<double>(durations.count_over(bar)) + prior) /
             (static_cast<double>(durations.count()) + 2 * prior);
    };
    const double seen = share_over(alike, 0);
    const double expected = share_over(others, 0.5);
    if (seen < 0.75 || expected > 0.4) return false;
    // Chernoff's bound on the chance that so many of them are slow.
    const double divergence = seen * std::log(seen / expected) +
                              (seen < 1 ? (1 - seen) * std::log((1 - seen) / (1 - expected)) : 0);
    return std::exp(-static_cast<double>(alike.count()) * divergence) <= kMostChance;
  }
};

// What all the other calls say about one of the slow call's values.
class Evidence {
 public:
  explicit Evidence(NamedValue own) : own_(std::move(own)), own_size_(size_of(own_.value)) {}

  FunctionId name() const { return own_.name; }

  void add(const Value& value, Nanoseconds duration) {
    (value == own_.value ? equal_.alike : equal_.others).add(duration);
    if (counts_.size() <= kMostDistinct) ++counts_[value];
    const std::optional<double> size = size_of(value);
    if (!size || !own_size_) return;
    (*size >= large() ? large_.alike : large_.others).add(duration);
    largest_ = std::max(largest_, *size);
    // Reservoir sampling, by a hash: every nth call could fall in step with the program.
    const std::uint64_t slot = points_.size() < kMostPoints
                                   ? points_.size()
                                   : ((seen_ + 1) * 0x9E3779B97F4A7C15 >> 11) % (seen_ + 1);
    ++seen_;
    if (slot == points_.size() && slot < kMostPoints) points_.emplace_back();
    if (slot < points_.size()) points_[slot] = {*size, static_cast<double>(duration)};
  }

  std::optional<Clue> clue(Nanoseconds own_ns) {
    if (const std::optional<Clue> trend = growth()) return trend;
    const bool is_outlier =
        own_size_ && *own_size_ > 0 && *own_size_ >= 10 * largest_ && counts_.size() > 1;
    if (equal_.sets_apart(own_ns) || (is_rare() && stands_alone(equal_, own_ns)))
      return clue_of(Clue::Kind::kEqual, equal_, own_ns);
    if (own_size_ > 0.0 &&
        (large_.sets_apart(own_ns) || (is_outlier && stands_alone(large_, own_ns))))
      return clue_of(Clue::Kind::kLarge, large_, own_ns);
    return std::nullopt;
  }

 private:
  double large() const { return std::ceil(own_size_.value_or(0) / 2); }

  // Whether hardly any other call has a value that is as rare.
  bool is_rare() const {
    const std::uint64_t as_rare = std::accumulate(
        counts_.begin(), counts_.end(), std::uint64_t{0},
        [this](std::uint64_t sum, const auto& entry) {
          const bool counts = entry.first != own_.value && entry.second <= equal_.alike.count() + 1;
          return sum + (counts ? entry.second : 0);
        });
    return counts_.size() <= kMostDistinct && 200 * as_rare <= equal_.others.count();
  }

  // Too few calls are alike for statistics, but each of them is far slower than nearly all others.
  static bool stands_alone(const Split& split, Nanoseconds own_ns) {
    const Nanoseconds quickest = split.alike.count() ? std::min(split.alike.min(), own_ns) : own_ns;
    return split.others.count() >= 2 * kFewestCalls &&
           static_cast<double>(quickest) >
               kClearlySlower * static_cast<double>(split.others.percentile(0.95));
  }

  Clue clue_of(Clue::Kind kind, Split split, Nanoseconds own_ns) const {
    split.alike.add(own_ns);
    return {kind,
            own_.name,
            own_.value,
            0,
            large(),
            split.alike.count(),
            split.others.count(),
            split.alike.percentile(0.5),
            split.others.percentile(0.5)};
  }

  std::optional<Clue> growth() {
    constexpr std::size_t kFewestSizes = 4;
    if (points_.size() < kFewestCalls) return std::nullopt;
    std::ranges::sort(points_, {}, &Point::size);
    std::size_t sizes = 1;
    for (std::size_t i = 1; i < points_.size(); ++i)
      sizes += points_[i].size != points_[i - 1].size;
    // By chance, the correlation strays from zero by about one over the root of the count.
    const double least =
        std::max(kLeastCorrelation, 2.8 / std::sqrt(static_cast<double>(points_.size() - 1)));
    if (sizes < kFewestSizes || rank_correlation(points_) < least) return std::nullopt;
    const std::size_t tenth = std::max<std::size_t>(points_.size() / 10, 3);
    const std::span<Point> low = std::span(points_).first(tenth);
    const std::span<Point> high = std::span(points_).last(tenth);
    const double low_ns = median_of(low, &Point::duration_ns);
    const double high_ns = median_of(high, &Point::duration_ns);
    if (high_ns < kClearlySlower * low_ns) return std::nullopt;
    return Clue{Clue::Kind::kGrows,
                own_.name,
                own_.value,
                median_of(low, &Point::size),
                median_of(high, &Point::size),
                0,
                0,
                std::llround(high_ns),
                std::llround(low_ns)};
  }

  NamedValue own_;
  std::optional<double> own_size_;
  Split equal_;
  Split large_;
  std::map<Value, std::uint64_t> counts_;
  std::vector<Point> points_;
  std::uint64_t seen_ = 0;
  double largest_ = 0;
};

class EvidenceCollector : public CallFilter {
 public:
  EvidenceCollector(const CallChoice& choice, const Query& query, const FoundCall& slow)
      : CallFilter(choice), query_(query), slow_(slow) {
    for (const NamedValues* list : {&slow.arguments, &slow.values, &slow.context, &slow.results}) {
      for (const NamedValue& named : *list) {
        if (named.value.is_known() && slow.find(named.name) == &named.value)
          all.emplace_back(named);
      }
    }
  }

  std::vector<Evidence> all;

 private:
  void ended(const FoundCall& call) override {
    if (call.is(slow_) || !has_own_duration(call.call, query_) || !choice_.admits(call)) return;
    for (Evidence& evidence : all) {
      const Value* const value = call.find(evidence.name());
      if (value && value->is_known()) evidence.add(*value, call.duration_ns());
    }
  }

  const Query& query_;
  const FoundCall& slow_;
};

}  // namespace

std::vector<Clue> find_clues(Recording& recording, const Query& query, const CallChoice& choice,
                             const FoundCall& slow) {
  EvidenceCollector collector(choice, query, slow);
  if (!collector.all.empty()) replay(recording, query, collector);
  std::vector<Clue> clues;
  for (Evidence& evidence : collector.all) {
    if (const std::optional<Clue> clue = evidence.clue(slow.duration_ns())) clues.push_back(*clue);
  }
  // An address says least, and a result is more often the effect than the cause.
  const auto is_weak = [&slow](const Clue& clue) {
    return clue.value.type == Value::Type::kPointer ||
           value_named(slow.results, clue.name) == slow.find(clue.name);
  };
  if (!std::ranges::all_of(clues, is_weak)) std::erase_if(clues, is_weak);
  std::ranges::stable_sort(clues, std::greater(), [](const Clue& clue) {
    return static_cast<double>(clue.slow_ns) / static_cast<double>(clue.other_ns + 1);
  });
  clues.resize(std::min(clues.size(), kMostClues));
  return clues;
}

}  // namespace ticktree::callgraph
