#include "learn/solvers/hinge.h"

namespace lupi {
namespace {

/// SMO is quickest on a well-conditioned Gram matrix, and crawls when samples far outnumber dimensions.
bool suits_smo(const HingeProblem& problem) {
  constexpr Index kMostSamplesPerDimension = 4;
  const DesignMatrix& samples = *problem.blocks[0].samples;
  if (problem.blocks.size() > 1 || problem.linear.size() > 0 || samples.gram.size() == 0) return false;
  if (samples.z.rows() > kMostSamplesPerDimension * samples.z.cols()) return false;

  // It also needs a plain hinge for each sample, in order.
  if (std::ssize(problem.terms) != samples.z.rows()) return false;
  for (int i = 0; i < samples.z.rows(); ++i) {
    const HingeProblem::Term& term = problem.terms[i];
    if (term.first != i || std::abs(term.sign) != 1 || term.other_sign != 0 || !std::isfinite(term.cost))
      return false;
  }
  return true;
}

}  // namespace

Vector combine_rows(const Matrix& z, const Eigen::Ref<const Vector>& v) {
  Vector sum = Vector::Zero(z.cols());
  for (Index i = 0; i < v.size(); ++i) {
    if (v[i] != 0) sum += v[i] * z.row(i).transpose();
  }
  return sum;
}

HingeSolution solve_hinge(const HingeProblem& problem, const HingeOptions& options, HingeSolution start) {
  if (start.multipliers.size() != std::ssize(problem.terms)) start = {};
  if (suits_smo(problem)) {
    start = solve_hinge_by_smo(problem, options, start);
    if (start.summary.converged()) return start;
  }
  return solve_hinge_by_newton(problem, options, start);
}

Vector hinge_scores(const HingeProblem& problem, const HingeSolution& solution) {
  Vector scores;
  for (Index b = 0; b < std::ssize(problem.blocks); ++b) {
    const Matrix& z = problem.blocks[b].samples->z;
    scores.conservativeResize(scores.size() + z.rows());
    scores.tail(z.rows()) = (z * solution.weights[b]).array() + solution.biases[b];
  }
  return scores;
}

double primal_objective(const HingeProblem& problem, const HingeSolution& solution) {
  const Vector scores = hinge_scores(problem, solution);
  double total = problem.linear.size() > 0 ? problem.linear.dot(scores) : 0;
  for (std::size_t b = 0; b < problem.blocks.size(); ++b) {
    total += problem.blocks[b].penalty / 2 * solution.weights[b].squaredNorm();
  }
  for (const HingeProblem::Term& term : problem.terms) {
    if (std::isfinite(term.cost)) total += term.cost * std::max(0.0, term.margin - term.of(scores));
  }
  return total;
}

double dual_objective(const HingeProblem& problem, const Vector& multipliers) {
  Index samples = 0;
  for (const HingeProblem::Block& block : problem.blocks) samples += block.samples->z.rows();

  Vector coefficients = problem.linear.size() > 0 ? Vector(-problem.linear) : Vector::Zero(samples);
  double total = 0;
  for (Index k = 0; k < multipliers.size(); ++k) {
    const HingeProblem::Term& term = problem.terms[k];
    coefficients[term.first] += term.sign * multipliers[k];
    coefficients[term.other] += term.other_sign * multipliers[k];
    total += term.margin * multipliers[k];
  }

  Index first = 0;
  for (const auto& [design, penalty] : problem.blocks) {
    total -= combine_rows(design->z, coefficients.segment(first, design->z.rows())).squaredNorm() / (2 * penalty);
    first += design->z.rows();
  }
  return total;
}

}  // namespace lupi
