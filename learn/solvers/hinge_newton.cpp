// The proximal method of multipliers, with semismooth Newton steps (Rockafellar 1976; Li, Sun and Toh 2018).
//
// Each round minimises the objective with every hinge replaced by the function of slope
//
//   a_k = clip(multiplier_k + sigma (margin_k - t_k), 0, cost_k),
//
// plus (b - previous b)^2 / (2 tau) for each bias; then the a_k become the multipliers. sigma is the penalty of the
// augmented Lagrangian and tau the proximal step, and both grow from round to round. Only terms strictly inside the
// clip curve the objective, so a Newton step solves a system of their number or of the dimension, whichever is
// smaller, however many samples there are.

#include <span>

#include "learn/solvers/hinge.h"

namespace lupi {
namespace {

using Eigen::ArrayXd;

class NewtonSolver {
 public:
  NewtonSolver(const HingeProblem& problem, const HingeOptions& options) : problem_(problem), options_(options) {
    for (const auto& [samples, penalty] : problem.blocks) {
      parts_.push_back(
          {.samples = samples, .penalty = penalty, .first_sample = std::ssize(part_of_), .first_variable = size_});
      part_of_.resize(part_of_.size() + samples->z.rows(), static_cast<int>(parts_.size()) - 1);
      size_ += samples->z.cols() + 1;
      has_gram_ = has_gram_ && samples->gram.size() > 0;
    }

    const Index count = std::ssize(problem.terms);
    margins_ = ArrayXd::NullaryExpr(count, [&](Index k) { return problem.terms[k].margin; });
    costs_ = ArrayXd::NullaryExpr(count, [&](Index k) { return problem.terms[k].cost; });
    linear_ = problem.linear.size() > 0 ? problem.linear : Vector::Zero(std::ssize(part_of_));
  }

  HingeSolution solve(const HingeSolution& start) {
    Vector point = Vector::Zero(size_);
    multipliers_ = ArrayXd::Zero(costs_.size());
    if (start.weights.size() == parts_.size()) {
      for (Index b = 0; b < std::ssize(parts_); ++b)
        point.segment(parts_[b].first_variable, parts_[b].width() + 1) << start.weights[b], start.biases[b];
      multipliers_ = start.multipliers.array().min(costs_);
    }

    Summary summary{.outcome = Summary::Outcome::converged};
    if (costs_.size() > 0) summary = run_rounds(point);

    HingeSolution solution{
        .weights = {}, .biases = Vector(std::ssize(parts_)), .multipliers = multipliers_, .summary = summary};
    for (Index b = 0; b < std::ssize(parts_); ++b) {
      solution.weights.emplace_back(point.segment(parts_[b].first_variable, parts_[b].width()));
      solution.biases[b] = point[parts_[b].bias()];
    }
    return solution;
  }

 private:
  /// The method of multipliers. Moves `point` to the solution.
  Summary run_rounds(Vector& point) {
    // Larger values of sigma and tau take fewer rounds, but make each round's problem harder. They are measured
    // against a typical multiplier, and stop growing before rounding spoils the Newton steps.
    constexpr double kFirstSigma = 3;
    constexpr double kMostSigma = 1e9;
    constexpr double kFirstTau = 10;
    constexpr double kMostTau = 1e3;
    constexpr double kGrowth = 10;
    constexpr int kMostRounds = 60;

    const double unit = multiplier_unit();
    sigma_ = kFirstSigma * unit;
    tau_ = kFirstTau / unit;
    Summary summary;
    for (int round = 0; round < kMostRounds && !summary.converged(); ++round) {
      const Vector anchor = point;
      const auto [slopes, settled] = minimise_round(point, summary.iterations);
      if (!point.allFinite()) {
        summary.outcome = Summary::Outcome::not_finite;
        break;
      }

      double residual = (slopes - multipliers_).abs().maxCoeff() / sigma_;
      for (const Part& part : parts_)
        residual = std::max(residual, std::abs(point[part.bias()] - anchor[part.bias()]) / (tau_ * unit));
      if (settled && residual < options_.tolerance) summary.outcome = Summary::Outcome::converged;

      multipliers_ = slopes;
      sigma_ = std::min(kGrowth * sigma_, kMostSigma * unit);
      tau_ = std::min(kGrowth * tau_, kMostTau / unit);
    }
    return summary;
  }

  /// A block's place among the samples and among the variables, which are its weights and then its bias.
  struct Part {
    const DesignMatrix* samples;
    double penalty;
    Index first_sample;
    Index first_variable;

    Index width() const { return samples->z.cols(); }
    Index bias() const { return first_variable + width(); }
  };

  /// The size of a typical multiplier: what it takes to move a score by 1, unless the costs allow less.
  double multiplier_unit() const {
    const Part& main = parts_[0];
    const double spread =
        main.samples->z.squaredNorm() / static_cast<double>(main.samples->z.rows()) / main.penalty;
    double cost = linear_.cwiseAbs().maxCoeff();
    for (const double one : costs_) cost = std::isfinite(one) ? std::max(cost, one) : cost;
    const double uncapped = spread > 1e-12 ? 1 / spread : 1;
    return cost > 0 ? std::min(cost, std::sqrt(cost * uncapped)) : uncapped;
  }

  Vector scores_of(const Vector& point) const {
    Vector scores(std::ssize(part_of_));
    for (const Part& part : parts_) {
      auto own = scores.segment(part.first_sample, part.samples->z.rows());
      own.noalias() = part.samples->z * point.segment(part.first_variable, part.width());
      own.array() += point[part.bias()];
    }
    return scores;
  }

  double score_of(const Vector& point, int sample) const {
    const Part& part = parts_[part_of_[sample]];
    return part.samples->z.row(sample - part.first_sample).dot(point.segment(part.first_variable, part.width())) +
           point[part.bias()];
  }

  /// The transpose of scores_of.
  Vector pull_back(const Vector& per_sample) const {
    Vector result(size_);
    for (const Part& part : parts_) {
      const auto own = per_sample.segment(part.first_sample, part.samples->z.rows());
      result.segment(part.first_variable, part.width() + 1) << combine_rows(part.samples->z, own), own.sum();
    }
    return result;
  }

  ArrayXd terms_of(const Vector& scores) const {
    return ArrayXd::NullaryExpr(costs_.size(), [&](Index k) { return problem_.terms[k].of(scores); });
  }

  void spread_term(Index k, double amount, Vector& per_sample) const {
    const HingeProblem::Term& term = problem_.terms[k];
    per_sample[term.first] += term.sign * amount;
    per_sample[term.other] += term.other_sign * amount;
  }

  /// The slopes at the round's minimum, and whether it was reached.
  std::pair<ArrayXd, bool> minimise_round(Vector& point, int& iterations) const {
    constexpr int kMostNewtonSteps = 100;
    constexpr double kNegligibleFraction = 0.1;  // Of the tolerance.

    // The diagonal of the quadratic part, and the point about which it is measured.
    Vector metric(size_);
    Vector centre = Vector::Zero(size_);
    for (const Part& part : parts_) {
      metric.segment(part.first_variable, part.width()).setConstant(part.penalty);
      metric[part.bias()] = 1 / tau_;
      centre[part.bias()] = point[part.bias()];
    }

    ArrayXd unclipped = multipliers_ + sigma_ * (margins_ - terms_of(scores_of(point)));
    bool settled = false;
    for (int step = 0; step < kMostNewtonSteps && !settled; ++step, ++iterations) {
      Vector per_sample = linear_;
      Indices curved;
      for (int k = 0; k < unclipped.size(); ++k) {
        if (unclipped[k] <= 0) continue;
        spread_term(k, -std::min(unclipped[k], costs_[k]), per_sample);
        if (unclipped[k] < costs_[k]) curved.push_back(k);
      }

      const Vector gradient = metric.cwiseProduct(point - centre) + pull_back(per_sample);
      const Vector direction = std::ssize(curved) < size_ ? step_by_terms(curved, gradient, metric)
                                                          : step_by_variables(curved, gradient, metric);
      const ArrayXd change = terms_of(scores_of(direction));
      const double length =
          line_minimum(unclipped, change, gradient.dot(direction), direction.cwiseAbs2().dot(metric));
      point += length * direction;
      const bool negligible = change.abs().maxCoeff() < kNegligibleFraction * options_.tolerance;
      // A direction that does not descend moves no term either, though the minimum is elsewhere.
      if (!point.allFinite() || (length == 0 && !negligible)) break;

      const ArrayXd next = unclipped - length * sigma_ * change;
      // If no term has moved to another piece, the step has reached the minimum of the whole function.
      settled = (((next > 0) == (unclipped > 0)) && ((next < costs_) == (unclipped < costs_))).all() || negligible;
      unclipped = next;
    }
    return {unclipped.max(0).min(costs_), settled};
  }

  /// The root of the derivative along a line, which is piecewise linear and rising.
  double line_minimum(const ArrayXd& unclipped, const ArrayXd& change, double first_slope, double curvature) const {
    constexpr int kMostSteps = 40;
    constexpr double kFlatFraction = 1e-3;  // Of the first slope.
    if (first_slope >= 0) return 0;

    // Newton's method, falling back on bisection when it leaves the bracket.
    const double fixed = first_slope + (unclipped.max(0).min(costs_) * change).sum();
    double low = 0;
    double high = -first_slope / curvature;
    double length = std::min(1.0, high);
    for (int step = 0; step < kMostSteps; ++step) {
      const auto moved = unclipped - length * sigma_ * change;
      const double slope = fixed + length * curvature - (moved.max(0).min(costs_) * change).sum();
      if (std::abs(slope) < -kFlatFraction * first_slope) break;

      if (slope < 0) {
        low = length;
      } else {
        high = length;
      }
      length -= slope / (curvature + sigma_ * (moved > 0 && moved < costs_).select(change.square(), 0).sum());
      if (length <= low || length >= high) length = (low + high) / 2;
    }
    return length;
  }

  /// Adds `amount` times a sample's row of the linear map from variables to scores.
  void add_sample(int sample, double amount, Eigen::Ref<RowVector> to) const {
    if (amount == 0) return;
    const Part& part = parts_[part_of_[sample]];
    to.segment(part.first_variable, part.width()) += amount * part.samples->z.row(sample - part.first_sample);
    to[part.bias()] += amount;
  }

  Matrix term_rows(const Indices& terms) const {
    Matrix rows = Matrix::Zero(std::ssize(terms), size_);
    for (Index i = 0; i < rows.rows(); ++i) {
      const HingeProblem::Term& term = problem_.terms[terms[i]];
      add_sample(term.first, term.sign, rows.row(i));
      add_sample(term.other, term.other_sign, rows.row(i));
    }
    return rows;
  }

  /// The inner products of terms under the inverse metric. Only the lower triangle is sure to be set.
  Matrix term_products(const Indices& terms, const Vector& metric) const {
    if (!has_gram_) return gram(term_rows(terms) * metric.cwiseSqrt().cwiseInverse().asDiagonal());

    Matrix products(terms.size(), terms.size());
    Vector against(std::ssize(part_of_));
    const auto add_products = [&](int sample, double amount) {
      if (amount == 0) return;
      const Part& part = parts_[part_of_[sample]];
      const auto row = part.samples->gram.row(sample - part.first_sample).transpose().array();
      against.segment(part.first_sample, row.size()).array() += amount / part.penalty * row + amount * tau_;
    };
    for (Index i = 0; i < products.rows(); ++i) {
      const HingeProblem::Term& term = problem_.terms[terms[i]];
      against.setZero();
      add_products(term.first, term.sign);
      add_products(term.other, term.other_sign);
      for (Index j = 0; j <= i; ++j) products(i, j) = problem_.terms[terms[j]].of(against);
    }
    return products;
  }

  /// The Newton step by Woodbury's identity.
  Vector step_by_terms(const Indices& curved, const Vector& gradient, const Vector& metric) const {
    const Vector plain = gradient.cwiseQuotient(metric);
    if (curved.empty()) return -plain;
    const Vector moves = Vector::NullaryExpr(std::ssize(curved), [&](Index i) {
      const HingeProblem::Term& term = problem_.terms[curved[i]];
      return term.sign * score_of(plain, term.first) +
             (term.other_sign != 0 ? term.other_sign * score_of(plain, term.other) : 0);
    });

    const Vector amounts = Cholesky(term_products(curved, metric), 1 / sigma_).solve_vector(moves);
    Vector per_sample = Vector::Zero(std::ssize(part_of_));
    for (Index i = 0; i < amounts.size(); ++i) spread_term(curved[i], amounts[i], per_sample);
    return pull_back(per_sample).cwiseQuotient(metric) - plain;
  }

  /// The Newton step from the Hessian itself.
  Vector step_by_variables(const Indices& curved, const Vector& gradient, const Vector& metric) const {
    Matrix hessian = Matrix::Zero(size_, size_);
    if (curved.size() <= 2 * part_of_.size()) {
      constexpr std::size_t kTermsAtOnce = 1024;  // Bounds the memory.
      for (std::size_t first = 0; first < curved.size(); first += kTermsAtOnce) {
        const auto chunk = std::span(curved).subspan(first, std::min(kTermsAtOnce, curved.size() - first));
        hessian += scatter(term_rows({chunk.begin(), chunk.end()}));
      }
    } else {  // Ranking has many terms for each sample: sum them by sample first.
      Matrix samples = Matrix::Zero(std::ssize(part_of_), size_);
      Matrix mixed = samples;
      for (int i = 0; i < samples.rows(); ++i) add_sample(i, 1, samples.row(i));
      RowVector row(size_);
      for (const int k : curved) {
        const HingeProblem::Term& term = problem_.terms[k];
        row = term.sign * samples.row(term.first) + term.other_sign * samples.row(term.other);
        mixed.row(term.first) += term.sign * row;
        mixed.row(term.other) += term.other_sign * row;
      }
      hessian = column_products(samples, mixed);
    }

    hessian *= sigma_;
    hessian.diagonal() += metric;
    return Cholesky(hessian).solve_vector(-gradient);
  }

  const HingeProblem& problem_;
  HingeOptions options_;
  std::vector<Part> parts_;
  Indices part_of_;  ///< For each sample.
  Index size_ = 0;
  bool has_gram_ = true;
  ArrayXd margins_;
  ArrayXd costs_;
  Vector linear_;
  ArrayXd multipliers_;
  double sigma_ = 1;  ///< The penalty of the augmented Lagrangian.
  double tau_ = 1;    ///< The proximal step of the biases.
};

}  // namespace

HingeSolution solve_hinge_by_newton(const HingeProblem& problem, const HingeOptions& options,
                                    const HingeSolution& start) {
  return NewtonSolver(problem, options).solve(start);
}

}  // namespace lupi
