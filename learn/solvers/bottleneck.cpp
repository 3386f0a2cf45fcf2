#include "learn/solvers/bottleneck.h"

#include "core/random.h"

namespace lupi {
namespace {

/// Keeps the logarithm of a probability finite.
constexpr double kLeastProbability = 1e-14;

/// The fast solver finds its way with a smooth hinge, and then sharpens it step by step.
constexpr double kFirstSmoothing = 0.1;
constexpr std::array kLaterSmoothings{0.02, 0.004};
constexpr LbfgsOptions kJointSolver{.max_iterations = 1000, .tolerance = 1e-4};

/// A M, or A M' if `transposed`, where every column of the result sums to 1. That gives the last row for free,
/// which at two rows is half of the work.
Matrix stochastic_product(const Matrix& a, const Matrix& m, bool transposed) {
  const Index last = a.rows() - 1;
  Matrix result(a.rows(), transposed ? m.rows() : m.cols());
  if (last > 1) {
    result.topRows(last) = transposed ? row_products(a.topRows(last), m) : product(a.topRows(last), m);
  } else if (transposed) {
    result.row(0).noalias() = a.row(0) * m.transpose();
  } else {
    result.row(0).noalias() = a.row(0) * m;
  }

  result.row(last).setOnes();
  for (Index i = 0; i < last; ++i) result.row(last) -= result.row(i);
  return result;
}

/// The transpose of stochastic_product, for a gradient, up to a constant in each column.
Matrix stochastic_pullback(const Matrix& gradient, const Matrix& m, bool transposed) {
  const Index last = gradient.rows() - 1;
  Matrix result = stochastic_product(gradient.rowwise() - gradient.row(last), m, !transposed);
  result.row(last).setZero();
  return result;
}

/// I(A; X) from A and T = A X', as  sum_j mean_j sum_i A_ij log A_ij - mean_n sum_i T_in log T_in.
/// Sets its slopes in A where T is fixed, and in T.
double mutual_information(const Matrix& a, const Vector& mean, const Matrix& t, Matrix& slope_a, Matrix& slope_t) {
  slope_a = a.array().max(kLeastProbability).log().rowwise() * mean.transpose().array();
  slope_t = t.array().max(kLeastProbability).log() / -static_cast<double>(t.cols());
  return a.cwiseProduct(slope_a).sum() + t.cwiseProduct(slope_t).sum();
}

Matrix softmax_columns(Matrix logits) {
  constexpr double kLeastColumnLogit = -300;  // So that products of two entries do not underflow.
  RowVector top = logits.row(0);
  for (const auto& row : logits.rowwise()) top = top.cwiseMax(row);
  RowVector total = RowVector::Zero(logits.cols());
  for (auto row : logits.rowwise()) {
    row = (row - top).array().max(kLeastColumnLogit).exp();
    total += row;
  }
  return logits * total.cwiseInverse().asDiagonal();
}

/// Splits every row in two, at random and with unequal weights: equal halves would have equal gradients for ever.
BottleneckModel with_split_rows(const BottleneckModel& model, Random& random) {
  const Index rows = model.a.rows();
  const Matrix fractions = Matrix::NullaryExpr(rows, model.a.cols(), [&] { return random.uniform(0.1, 0.9); });
  BottleneckModel split{.a = Matrix(2 * rows, model.a.cols()), .w = Vector(2 * rows), .b = model.b};
  split.a << model.a.cwiseProduct(fractions), model.a - model.a.cwiseProduct(fractions);
  split.w << 1.2 * model.w, 0.6 * model.w;
  return split;
}

}  // namespace

Matrix fit_translation(const Matrix& x, const Matrix& twins, int iterations) {
  // Single precision halves the time of what is only an estimate.
  const Features main = x.cast<float>();
  const Features other = twins.cast<float>();
  Features translation = Features::Constant(x.cols(), twins.cols(), 1.0F / static_cast<float>(x.cols()));

  // F <- F * ((X / F X*) X*'), element by element; then the columns are scaled to sum to 1.
  for (int i = 0; i < iterations && x.rows() > 0; ++i) {
    const Features ratios = main.array() / (other * translation.transpose()).array().max(1e-20F);
    translation = (translation.array() * (ratios.transpose() * other).array()).max(1e-12F);
    const Eigen::RowVectorXf totals = Eigen::RowVectorXf::Ones(translation.rows()) * translation;
    translation *= totals.cwiseInverse().asDiagonal();
  }

  const Matrix exact = translation.cast<double>();
  return exact * (RowVector::Ones(exact.rows()) * exact).cwiseInverse().asDiagonal();
}

/// What each variable is multiplied by, so that the objective curves about equally in all of them.
struct Bottleneck::Scales {
  Vector logits;
  double w;
  double b;
};

Bottleneck::Bottleneck(const Matrix& x, const Matrix& twins, const Matrix& translation, Vector y,
                       const Vector& weights)
    : x_(x),
      twins_(twins),
      translation_(translation),
      y_(std::move(y)),
      weights_(weights / weights.sum()),
      mean_(x.colwise().mean()) {
  if (twins.rows() > 0) twin_mean_ = twins.colwise().mean();
}

double Bottleneck::privileged_information(const Matrix& a, double gamma, Matrix* gradient) const {
  if (gamma == 0 || twins_.rows() == 0) return 0;
  const Matrix g = stochastic_product(a, translation_, false);
  Matrix slope_g;
  Matrix slope_t;
  const double value = mutual_information(g, twin_mean_, stochastic_product(g, twins_, true), slope_g, slope_t);
  if (gradient != nullptr)
    *gradient -=
        gamma * stochastic_pullback(slope_g + stochastic_pullback(slope_t, twins_, true), translation_, false);
  return -gamma * value;
}

double Bottleneck::information(const Matrix& a, double gamma, Matrix* gradient) const {
  Matrix slope_a;
  Matrix slope_t;
  const double value = mutual_information(a, mean_, stochastic_product(a, x_, true), slope_a, slope_t);
  if (gradient != nullptr) *gradient = slope_a + stochastic_pullback(slope_t, x_, true);
  return value + privileged_information(a, gamma, gradient);
}

double Bottleneck::loss(const Vector& f, double cost, double smoothing, Vector* slopes) const {
  const Eigen::ArrayXd z = (1 - y_.array() * f.array()).max(0);
  // The smoothed hinge's slope, which rises from 0 to 1 as z goes from 0 to `smoothing`.
  const Eigen::ArrayXd steepness = (z / std::max(smoothing, 1e-300)).min(1);
  if (slopes != nullptr) *slopes = -cost * weights_.array() * y_.array() * steepness;
  return cost * (weights_.array() * steepness * (z - steepness * smoothing / 2)).sum();
}

double Bottleneck::objective(const BottleneckModel& model, const BottleneckSettings& settings) const {
  return information(model.a, settings.gamma) + settings.beta / 2 * model.w.squaredNorm() +
         loss((x_ * model.direction()).array() + model.b, settings.cost, 0);
}

Bottleneck::Scales Bottleneck::scales(const BottleneckSettings& settings, double smoothing) const {
  constexpr double kFloorOfMeanBin = 0.05;  // Keeps the scale of an empty bin finite.
  const double floor = kFloorOfMeanBin / static_cast<double>(mean_.size());
  const double typical = std::sqrt(2 * settings.beta) / separation();  // The multiplier that a margin of 1 takes.
  return {.logits = 2 * (mean_.array() + floor).rsqrt(),
          .w = 0.3 / std::sqrt(settings.beta),
          .b = std::sqrt(smoothing / std::min(settings.cost, 10 * typical))};
}

Objective Bottleneck::joint_objective(Index rows, const BottleneckSettings& settings, double smoothing) const {
  return [=, this, scale = scales(settings, smoothing)](const Vector& point, Vector& gradient) {
    const Index width = x_.cols();
    const Matrix a =
        softmax_columns(Eigen::Map<const Matrix>(point.data(), rows, width) * scale.logits.asDiagonal());
    const Vector w = scale.w * point.segment(rows * width, rows);
    const Matrix t = stochastic_product(a, x_, true);

    // The bias is measured at the mean sample, which frees it from the other variables.
    const Matrix centred = t.colwise() - t.rowwise().mean();
    Vector slopes;
    Matrix slope_a;
    Matrix slope_t;
    const double regulariser = settings.beta / 2 * w.squaredNorm();
    const double main_information = mutual_information(a, mean_, t, slope_a, slope_t);
    const Vector decisions = (centred.transpose() * w).array() + scale.b * point.tail(1)[0];
    const double hinge_loss = loss(decisions, settings.cost, smoothing, &slopes);
    double value = regulariser + main_information + hinge_loss;

    slope_t += w * (slopes.array() - slopes.mean()).matrix().transpose();
    slope_a += stochastic_pullback(slope_t, x_, true);
    value += privileged_information(a, settings.gamma, &slope_a);

    // The chain rule through the softmax.
    RowVector expected = RowVector::Zero(width);
    for (Index i = 0; i < rows; ++i) expected += a.row(i).cwiseProduct(slope_a.row(i));
    gradient.resize(point.size());
    Eigen::Map<Matrix>(gradient.data(), rows, width) =
        a.cwiseProduct(slope_a.rowwise() - expected) * scale.logits.asDiagonal();
    gradient.tail(rows + 1) << scale.w * (settings.beta * w + centred * slopes), scale.b * slopes.sum();
    return value;
  };
}

Vector Bottleneck::class_gap() const {
  const Vector signed_weights = weights_.cwiseProduct(y_);
  return x_.transpose() * signed_weights - signed_weights.sum() * mean_;
}

double Bottleneck::separation() const {
  return std::max(std::sqrt((class_gap().array().square() / mean_.array().max(1e-300)).sum()), 1e-6);
}

// Near equal columns, A = 1/2 +- delta and w = +-omega give decision weights v = 2 omega delta at a price of
// |v|^2 / (2 omega^2) + beta omega^2, in the norm of separation(). That fixes omega for the v that puts the class
// means at +-1.
BottleneckModel Bottleneck::start(const BottleneckSettings& settings) const {
  constexpr double kLeastEntry = 0.02;  // An entry of A near 0 or 1 has almost no gradient.
  constexpr double kMostEntry = 0.98;

  const double distance = separation();
  const Vector v = class_gap().array() / mean_.array().max(1e-300) / (distance * distance);
  const double omega = std::max(std::pow(2 * settings.beta * distance * distance, -0.25), 0.7 / distance);

  BottleneckModel model{.a = Matrix(2, x_.cols()), .w = Eigen::Vector2d(omega, -omega)};
  model.a.row(0) = (0.5 + v.array() / (2 * omega)).max(kLeastEntry).min(kMostEntry);
  model.a.row(1) = 1 - model.a.row(0).array();
  model.b = -weights_.dot(x_ * model.direction());
  return model;
}

BottleneckModel Bottleneck::refine(const BottleneckModel& from, const BottleneckSettings& settings,
                                   double smoothing, const LbfgsOptions& options) const {
  constexpr double kLeastStartingEntry = 1e-6;  // An entry of 0 would have no gradient to revive it.
  constexpr double kFirstStep = 0.02;           // Short, since the start is usually near the optimum.

  const Index rows = from.a.rows();
  const Index width = from.a.cols();
  const Scales scale = scales(settings, smoothing);
  Vector point(rows * (width + 1) + 1);
  Eigen::Map<Matrix> logits(point.data(), rows, width);
  logits = from.a.array().max(kLeastStartingEntry).log().matrix() * scale.logits.cwiseInverse().asDiagonal();
  point.tail(rows + 1) << from.w / scale.w, (from.b + mean_.dot(from.direction())) / scale.b;

  LbfgsOptions small_start = options;
  small_start.first_step = kFirstStep;
  BottleneckModel model;
  model.summary = minimise(joint_objective(rows, settings, smoothing), point, small_start);
  model.a = softmax_columns(logits * scale.logits.asDiagonal());
  model.w = scale.w * point.segment(rows * width, rows);
  model.b = scale.b * point.tail(1)[0] - mean_.dot(model.direction());
  return model;
}

// An entry of A near 0 has almost no gradient, so a column can stick in the wrong corner. This draws the two rows
// towards each other, keeping the decision function, and minimises again for as long as that pays.
BottleneckModel Bottleneck::unstick(BottleneckModel model, const BottleneckSettings& settings) const {
  constexpr int kMostRestarts = 20;
  constexpr double kStuckBelow = 1e-3;
  constexpr double kShrink = 0.9;
  constexpr double kOffset = 0.05;           // Half of what shrinking takes from a column.
  constexpr double kWorthRepeating = 0.999;  // The ratio of the objectives after and before.

  for (int restart = 0; restart < kMostRestarts && model.a.minCoeff() < kStuckBelow; ++restart) {
    BottleneckModel softened = model;
    softened.a = kShrink * model.a.array() + kOffset;
    softened.w /= kShrink;
    softened.b += mean_.dot(model.direction() - softened.direction());
    softened = refine(softened, settings, kFirstSmoothing, kJointSolver);

    const bool gained = softened.summary.objective < kWorthRepeating * model.summary.objective;
    if (softened.summary.objective < model.summary.objective) model = softened;
    if (!gained) break;
  }
  return model;
}

BottleneckModel Bottleneck::solve(const BottleneckSettings& settings, Index most_rows) const {
  constexpr double kWorthMoreRows = 0.997;  // The ratio of the objectives after and before.
  BottleneckModel model = unstick(refine(start(settings), settings, kFirstSmoothing, kJointSolver), settings);

  Random random(0);
  while (2 * model.a.rows() <= most_rows) {
    const BottleneckModel wider = refine(with_split_rows(model, random), settings, kFirstSmoothing, kJointSolver);
    if (wider.summary.objective > kWorthMoreRows * model.summary.objective) break;
    model = wider;
  }

  for (const double smoothing : kLaterSmoothings) model = refine(model, settings, smoothing, kJointSolver);
  model.summary.objective = objective(model, settings);
  return model;
}

}  // namespace lupi
