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
    Model model;
    double weight = 0;  ///< Of the most trusted source, from 0 to 1.
  };

  /// From some of the labelled samples; none if no source agrees with them. Any thread may call it.
  std::optional<Result> fit(const Indices& samples) const;

 private:
  struct Source {
    Matrix x;
    Indices labels;
    Matrix offsets;   ///< Its class means; zero for classes that it lacks.
    Vector present;   ///< 1 for each class that it has.
    Index first = 0;  ///< Its first row among all sources'.
  };

  static double agreement(const Source& source, const Matrix& main_offsets);

  const PreparedSet& prepared_;
  FeatureMap map_;
  double rho_;
  Matrix main_;
  std::vector<Source> sources_;
  Matrix all_sources_;
  Matrix source_products_;
};

}  // namespace lupi
