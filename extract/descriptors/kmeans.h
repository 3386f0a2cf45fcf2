#pragma once

#include "core/matrix.h"

namespace lupi {

/// Finds nearest centres by one matrix product:  argmin |x - c|^2 = argmax <x, c> - |c|^2 / 2.
class Quantiser {
 public:
  explicit Quantiser(const Features& centres);

  Indices operator()(const Eigen::Ref<const Features>& points) const;

 private:
  Features centres_;  ///< A column each, padded to whole vectors with centres that never win.
  Eigen::RowVectorXf offsets_;
};

/// Lloyd's algorithm from a k-means++ start. The result does not depend on the number of threads.
Features kmeans(const Features& points, Index count, std::uint64_t seed);

}  // namespace lupi
