#include "learn/methods/kcca.h"

#include "learn/methods/binary.h"
#include "learn/methods/registry.h"

namespace lupi {
namespace {

/// Stands in for the spread of a constant view, so that dividing by it is safe.
constexpr double kLeastSpread = 1e-100;

struct KccaSettings {
  SvmSettings svm{};
  std::optional<double> ridge{};
  bool both_views = false;  ///< Whether the twins are read at test time too. Each method fixes it.

  void declare(OptionTable& table) {
    svm.declare(table);
    table.number(ridge, "ridge", kCostBounds, "Added to each view's covariance, of trace 1");
  }
};

/// A view's canonical variates, centred and with a spread of 1.
class CanonicalVariates {
 public:
  CanonicalVariates(const Matrix& z, Matrix projection)
      : projection_(std::move(projection)), mean_(z.colwise().mean()) {
    const Matrix variates = product(z.rowwise() - mean_, projection_);
    const double spread = std::max(variates.norm() / std::sqrt(z.rows()), kLeastSpread);
    projection_ /= spread;
    samples_ = DesignMatrix::with_gram(variates / spread);
  }

  /// An SVM on the variates for each setting, as a hyperplane in the view's own coordinates.
  std::vector<Hyperplane> svms(const BinaryTask& task, const std::vector<KccaSettings>& settings) const {
    const auto pose = [&](const KccaSettings& setting) {
      return svm_problem(samples_, task, setting.svm.cost.value());
    };
    std::vector<Hyperplane> planes = main_hyperplanes(solve_path(settings, pose));
    for (Hyperplane& plane : planes) {
      plane.w = projection_ * plane.w;
      plane.b -= mean_.dot(plane.w);
    }
    return planes;
  }

 private:
  Matrix projection_;
  RowVector mean_;
  DesignMatrix samples_;
};

/// For settings that have one ridge, and so one projection.
ModelPath fit_kcca(const Matrix& z, const Twins& twins, const ClassLabels& labels, int classes,
                   const std::vector<KccaSettings>& settings) {
  const double ridge = settings[0].ridge.value();
  const Matrix paired = take(z, twins.of);
  const bool has_covariance = twins.of.size() > 1;
  const CanonicalVariates main(z, has_covariance ? canonical_projection(paired, twins.design.z, ridge)
                                                 : Matrix::Identity(z.cols(), z.cols()));
  std::optional<CanonicalVariates> privileged;
  if (settings[0].both_views)
    privileged.emplace(twins.design.z, canonical_projection(twins.design.z, paired, ridge));

  return one_vs_rest(labels, classes, [&](const BinaryTask& task) {
    std::vector<Hyperplane> planes = main.svms(task, settings);
    if (privileged) std::ranges::transform(planes, privileged->svms(task, settings), planes.begin(), mean_of_views);
    return planes;
  });
}

/// Fits each run of settings with one ridge together.
ModelPath kcca_path(const Matrix& z, const Twins& twins, const ClassLabels& labels, int classes,
                    const std::vector<KccaSettings>& settings) {
  ModelPath path;
  for (auto first = settings.begin(); first != settings.end();) {
    const auto last =
        std::find_if(first, settings.end(), [&](const KccaSettings& one) { return one.ridge != first->ridge; });
    const ModelPath part = fit_kcca(z, twins, labels, classes, {first, last});
    path.models.insert(path.models.end(), part.models.begin(), part.models.end());
    path.converged = path.converged && part.converged;
    first = last;
  }
  return path;
}

Trainer<KccaSettings> kcca_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                   const KccaSettings& choices) {
  const KernelCoordinates& main = prepared.main(options);
  const auto fit = [&prepared, &main, twins_of = prepared.twins(options)](
                       const SampleNumbers& samples, const std::vector<KccaSettings>& settings, FitPurpose) {
    return kcca_path(take(main.z(), samples), twins_of(samples), take(prepared.labels(), samples),
                     prepared.classes(), settings);
  };
  return {.main = &main,
          .twins = choices.both_views ? prepared.twin_coordinates(options) : nullptr,
          .grid = {{"ridge", {1e-3, 1e-2, 1e-1}}, {"C", svm_costs(prepared)}},
          .fit = fit};
}

/// The SVMs, and the factorisations of the covariances.
double kcca_seconds(const ProblemSize& size) {
  return hinge_seconds(size, /*solves=*/20) + 1e-8 * std::pow(std::min(size.labelled, size.width), 3);
}

/// A view, centred and scaled to a total variance of 1, so that one ridge suits any view.
struct UnitView {
  Matrix rows;
  double spread = 1;  ///< The root mean square length of the centred rows, before scaling.
};

UnitView unit_view(const Matrix& view) {
  const Matrix centred = view.rowwise() - view.colwise().mean();
  const double norm = std::max(centred.norm(), kLeastSpread);
  return {.rows = centred / norm, .spread = norm / std::sqrt(view.rows())};
}

}  // namespace

Matrix canonical_projection(const Matrix& own, const Matrix& other, double ridge) {
  const auto [x, spread] = unit_view(own);
  const Matrix y = unit_view(other).rows;
  const Matrix whitened_cross = Cholesky(scatter(y), ridge).whiten(column_products(x, y));
  return Cholesky(scatter(x), ridge).solve(whitened_cross) / spread;
}

std::vector<Method> kcca_methods() {
  return {tuned_method({.name = "kcca",
                        .help = "SVMs on both views' canonical variates, averaged",
                        .needs = kNeedsPairsAtTest,
                        .seconds = kcca_seconds},
                       kcca_trainer, {.both_views = true}),
          tuned_method({.name = "kcca-lupi",
                        .help = "An SVM on the main view's canonical variates",
                        .needs = kNeedsPairs,
                        .seconds = kcca_seconds},
                       kcca_trainer)};
}

}  // namespace lupi
