#pragma once

#include <string>

#include "core/text.h"
#include "learn/algebra.h"
#include "learn/training_set.h"

namespace lupi {

enum class Kernel { linear, intersection, chi2, rbf };

const Strings& kernel_names();
Kernel kernel_named(std::string_view name);

/// What a linear model sees of raw features. In order:
///
///  1. each row's blocks are normalised by kind: embeddings to unit length, histograms to a sum of 1;
///  2. columns are shifted and scaled;
///  3. with landmarks, the row becomes its kernel values u against them;
///  4. with a logistic scale, it becomes (e^v, 1) / (1 + sum e^v), where v is that scale times u less its mean.
struct FeatureMap {
  Layout layout;
  bool root_histograms = true;
  RowVector shift{};
  RowVector scale{};
  Kernel kernel = Kernel::linear;
  Matrix landmarks{};
  double logistic_scale = 0;

  /// Steps 1 and 2.
  Matrix normalise(const Features& raw) const;
  /// Steps 3 and 4.
  Matrix expand(Matrix normalised) const;
  Matrix operator()(const Features& raw) const { return expand(normalise(raw)); }
};

/// The additive kernels extend to negative values by the sign of the product. RBF is exp(-|x - y|^2 / 2).
Matrix kernel_values(Kernel kernel, const Matrix& rows, const Matrix& landmarks);

/// Whether a table of unknown kind holds histograms: none of it is negative, and its rows sum to 1.
bool rows_are_shares(const Features& x);

/// Of ready-made features, whose `kind` is columns, histogram or embedding. `name` starts any error.
Layout table_layout(const Features& x, std::string_view kind, std::string_view name);

enum class Scaling {
  standard,  ///< Square roots of histograms; centred; every block with the same spread, and 1 in all.
  additive,  ///< For the additive kernels: histograms as they are, and nothing centred but tables.
  literal,   ///< As in the papers: histograms as they are, and only tables centred and scaled.
};

/// Fits steps 1 and 2 to a view, and returns its normalised rows too.
std::pair<FeatureMap, Matrix> fit_normalisation(const FeatureMatrix& view, Scaling scaling);

/// An immutable classifier.
struct Model {
  struct Term {
    FeatureMap map;
    Matrix weights;        ///< A column for each class.
    bool on_twin = false;  ///< Only the two-view upper bounds read the privileged view.
  };

  std::vector<Term> terms;
  RowVector bias;
  double inverse_temperature = 1;  ///< Probabilities are softmax(inverse_temperature * scores).

  Matrix scores(const Features& main, const Features& twins = {}) const;
  Matrix probabilities(const Matrix& scores) const { return softmax_rows(inverse_temperature * scores); }
};

}  // namespace lupi
