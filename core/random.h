#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

namespace lupi {

/// Seeded draws that are the same with every standard library, which <random>'s distributions are not.
class Random {
 public:
  /// Generators with one seed and different streams are independent.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : engine_(seed + stream * 0x9E3779B97F4A7C15ULL) {}

  std::uint64_t bits() { return engine_(); }
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  double normal() {
    const double radius = std::sqrt(-2 * std::log1p(-uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  template <class T>
  void shuffle(std::vector<T>& values) {
    for (std::size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[below(i)]);
  }

  /// At most `count` of the values, in random order.
  template <class T>
  std::vector<T> sample(std::vector<T> values, std::size_t count) {
    shuffle(values);
    if (values.size() > count) values.resize(count);
    return values;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace lupi
