#include "learn/methods/kcca.h"

#include "learn/methods/binary.h"
#include "learn/methods/registry.h"

namespace lupi {
namespace {

/// A view in its canonical coordinates, centred and with a spread of 1.
struct Projected {
  Matrix projection;
  RowVector mean;
  DesignMatrix samples;

  Projected(const Matrix& z, Matrix by) : projection(std::move(by)), mean(z.colwise().mean()) {
    const Matrix variates = product(z.rowwise() - mean, projection);
    const double spread = std::max(variates.norm() / std::sqrt(z.rows()), 1e-100);
    projection /= spread;
    samples = DesignMatrix::with_gram(variates / spread);
  }

  std::vector<Hyperplane> svms(const BinaryTask& task, const std::vector<Options>& settings) const {
    auto planes = main_hyperplanes(solve_path(
        settings, [&](const Options& setting) { return svm_problem(samples, task, setting.number("C")); }));
    for (Hyperplane& plane : planes) {
      plane.w = projection * plane.w;
      plane.b -= mean.dot(plane.w);
    }
    return planes;
  }
};

/// For settings that share their ridge.
ModelPath fit_kcca(const Matrix& z, const Twins& twins, const Indices& labels, int classes,
                   const std::vector<Options>& settings, bool both_views) {
  const double ridge = settings[0].number("ridge");
  const Matrix paired = take(z, twins.of);
  const Projected main(z, twins.of.size() > 1 ? canonical_projection(paired, twins.design.z, ridge)
                                              : Matrix::Identity(z.cols(), z.cols()));
  std::optional<Projected> other;
  if (both_views) other.emplace(twins.design.z, canonical_projection(twins.design.z, paired, ridge));
  return one_vs_rest(labels, classes, [&](const BinaryTask& task) {
    std::vector<Hyperplane> planes = main.svms(task, settings);
    if (other) std::ranges::transform(planes, other->svms(task, settings), planes.begin(), mean_of_views);
    return planes;
  });
}

Trainer kcca_trainer(PreparedSet& prepared, const Options& choices, bool both_views) {
  const CoordinateOptions options = space_of(choices);
  const KernelCoordinates& space = prepared.main(options);
  return {&space,
          both_views ? &twins_of_every_sample(prepared, options) : nullptr,
          {{"ridge", {1e-3, 1e-2, 1e-1}}, {"C", svm_costs(prepared)}},
          [&, both_views, twins_of = prepared.twins(options)](const Indices& rows,
                                                              const std::vector<Options>& settings, bool) {
            const Twins twins = twins_of(rows);
            ModelPath path;
            for (auto first = settings.begin(); first != settings.end();) {
              const auto last = std::find_if(first, settings.end(), [&](const Options& one) {
                return one.text("ridge") != first->text("ridge");
              });
              const ModelPath part = fit_kcca(take(space.z(), rows), twins, take(prepared.labels(), rows),
                                              prepared.classes(), {first, last}, both_views);
              path.models.insert(path.models.end(), part.models.begin(), part.models.end());
              path.converged = path.converged && part.converged;
              first = last;
            }
            return path;
          }};
}

}  // namespace

Matrix canonical_projection(const Matrix& own, const Matrix& other, double ridge) {
  // Each view is scaled to a total variance of 1, so that one ridge suits both.
  const auto standardised = [](const Matrix& view) -> std::pair<Matrix, double> {
    const Matrix centred = view.rowwise() - view.colwise().mean();
    const double norm = std::max(centred.norm(), 1e-100);
    return {centred / norm, norm / std::sqrt(view.rows())};
  };
  const auto [x, spread] = standardised(own);
  const Matrix y = standardised(other).first;
  return Cholesky(scatter(x), ridge).solve(Cholesky(scatter(y), ridge).whiten(column_products(x, y))) / spread;
}

std::vector<Method> kcca_methods() {
  const OptionList options{cost_option("C", "The weight of the hinge loss"),
                           cost_option("ridge", "Added to each view's covariance, of trace 1")};
  const auto seconds = [](const ProblemSize& size) {
    return hinge_seconds(size, 20) + 1e-8 * std::pow(std::min(size.labelled, size.width), 3);
  };
  const auto make = [](bool both) {
    return [=](PreparedSet& prepared, const Options& choices) { return kcca_trainer(prepared, choices, both); };
  };
  return {tuned_method({"kcca",
                        "SVMs on both views' canonical variates, averaged",
                        {.privileged = PrivilegedUse::required, .pairs = true, .twins_at_test = true},
                        options,
                        {},
                        seconds},
                       make(true)),
          tuned_method({"kcca-lupi",
                        "An SVM on the main view's canonical variates",
                        {.privileged = PrivilegedUse::required, .pairs = true},
                        options,
                        {},
                        seconds},
                       make(false))};
}

}  // namespace lupi
