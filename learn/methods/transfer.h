#pragma once

#include "learn/prepared_set.h"

namespace lupi {

/// One ridge classifier on the main samples and on every unpaired source in their feature space, with a part that
/// they share and a part private to each (Daume 2007):
///
///   k(x, x') = <x, x'> (1 + rho [same source])
///
/// Each source is centred on the mean of its own class means, and weighted by how well its class offsets agree with
/// the main ones, so that a useless source costs nothing.
class DomainTransfer {
 public:
  /// `map` normalises the main view.
  DomainTransfer(const PreparedSet& prepared, FeatureMap map, double rho);

  struct Result {
    Model model{};
    double weight = 0;  ///< Of the most trusted source, from 0 to 1.
  };

  /// From some of the labelled samples; none if no source agrees with them. Any thread may call it.
  std::optional<Result> fit(const SampleNumbers& samples) const;

 private:
  struct Source {
    Matrix x;  ///< Centred on the mean of its class means.
    ClassLabels labels;
    Matrix offsets;   ///< Its class means, centred likewise; zero for classes that it lacks.
    Vector present;   ///< 1 for each class that it has.
    Index first = 0;  ///< Its first row among all sources'.
  };

  /// How far the sources count, given the main samples.
  struct Weighting {
    Vector weights;  ///< For each main sample, and then for each row of the sources.
    Vector covered;  ///< 1 for each class that a trusted source has.
    double most_trust = 0;
  };

  static double agreement(const Source& source, const Matrix& main_means);
  Weighting weigh(const ClassLabels& labels, const Matrix& main_means) const;

  /// The lower triangle of the kernel between centred main samples and the sources' rows, with the ridge added.
  Matrix kernel_matrix(const Matrix& x, const Vector& weights) const;

  const PreparedSet& prepared_;
  FeatureMap map_;
  double rho_;
  Matrix main_;
  std::vector<Source> sources_;
  Matrix all_sources_;
  Matrix source_products_;
};

}  // namespace lupi
