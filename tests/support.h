#pragma once

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "core/error.h"
#include "core/files.h"
#include "core/random.h"
#include "learn/solvers/lbfgs.h"

namespace lupi {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

class ScratchFolder {
 public:
  ScratchFolder() { fs::create_directories(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_ = fs::temp_directory_path() / fmt::format("lupi-test-{:08x}", std::random_device()());
};

inline Matrix normal_matrix(Index rows, Index columns, Random& random) {
  return Matrix::NullaryExpr(rows, columns, [&] { return random.normal(); });
}

/// The distance between an objective's gradient and central differences, relative to their length.
inline double gradient_error(const Objective& objective, const Vector& point) {
  constexpr double kStep = 1e-6;
  Vector claimed;
  Vector unused;
  objective(point, claimed);
  const Vector measured = Vector::NullaryExpr(point.size(), [&](Index i) {
    const Vector step = kStep * Vector::Unit(point.size(), i);
    return (objective(point + step, unused) - objective(point - step, unused)) / (2 * kStep);
  });
  return (claimed - measured).norm() / measured.norm();
}

}  // namespace lupi
