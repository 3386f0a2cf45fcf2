#include "learn/methods/student.h"

#include <fmt/format.h>

#include "core/parallel.h"
#include "learn/calibration.h"
#include "learn/metrics.h"
#include "learn/tuning.h"

namespace lupi {
namespace {

/// The ridge penalties to choose from. The first is the default.
constexpr std::array kStudentPenalties{1.0, 0.1, 10.0};

/// Weights under which the classes weigh the same, however many samples the teacher gave to each.
Vector class_balanced_weights(const StudentPool& pool, const TeacherOutput& taught) {
  constexpr double kLeastClassWeight = 0.5;  // A class that only has a name may have been given no sample.
  const Matrix soft_labels = taught.targets + taught.prior_scores;
  const Vector balance =
      soft_labels * (soft_labels.transpose() * pool.weights()).cwiseMax(kLeastClassWeight).cwiseInverse();
  return pool.weights().cwiseProduct(balance / balance.mean());
}

/// A ridge regression on the pool, factorised once. It can then learn any teacher's output.
class Student {
 public:
  Student(const StudentPool& pool, const Vector& weights, double penalty)
      : pool_(pool), ridge_(pool.coordinates().z(), weights, penalty) {}

  Model model(const TeacherOutput& taught) const {
    Model result = pool_.coordinates().lift(ridge_.fit(taught.targets));
    if (taught.prior) {  // The two have the same feature map, so their weights add.
      result.terms[0].weights += taught.prior->terms[0].weights;
      result.bias += taught.prior->bias;
    }
    return result;
  }

  /// What the student would say of some samples if it had not seen them.
  Matrix held_out_scores(const TeacherOutput& taught, const SampleNumbers& samples) const {
    const PreparedSet& prepared = pool_.prepared();
    const SampleNumbers& in_pool = pool_.labelled();

    // Samples that the pool left out are scored as new ones.
    Matrix scores(samples.size(), pool_.classes());
    if (in_pool.size() < prepared.labels().size())
      scores = model(taught).scores(take(prepared.set().main.x, take(prepared.labelled(), samples)));

    const Matrix left_out = left_out_scores(taught);
    for (Index i = 0; i < scores.rows(); ++i) {
      const auto found = std::ranges::lower_bound(in_pool, samples[i]);
      if (found != in_pool.end() && *found == samples[i]) scores.row(i) = left_out.row(found - in_pool.begin());
    }
    return scores;
  }

  /// What it would say of each member of the pool if it had not seen that one.
  Matrix left_out_scores(const TeacherOutput& taught) const {
    return ridge_.leave_one_out(taught.targets) + taught.prior_scores;
  }

 private:
  const StudentPool& pool_;
  Ridge ridge_;
};

/// Each student's scores of the held-out samples, fold after fold. The teacher starts afresh in each fold, without
/// the held-out labels. The factorisations are reused, so their sample weights have seen those labels.
std::vector<Matrix> cross_validate_students(const PoolTeacher& teacher, const std::vector<Student>& students,
                                            const Folds& folds, int classes) {
  std::vector<Matrix> scores(students.size(), Matrix(folds.labels.size(), classes));
  parallel_for(folds.all.size(), [&](std::size_t f) {
    const Fold& fold = folds.all[f];
    const TeacherOutput taught = teacher.teach(fold.held_out);
    for (std::size_t s = 0; s < students.size(); ++s) {
      scores[s].middleRows(fold.first, std::ssize(fold.held_out)) =
          students[s].held_out_scores(taught, fold.held_out);
    }
  });
  return scores;
}

struct ChosenStudent {
  std::size_t index = 0;
  Calibration calibration{.inverse_temperature = 0, .loss = HUGE_VAL};
};

/// The student with the least calibrated loss, where the first has a head start.
ChosenStudent choose_student(const std::vector<Matrix>& held_out, const ClassLabels& labels) {
  constexpr double kHeadStart = 2;  // In log-likelihood, so that noise alone does not unseat the default.
  ChosenStudent best;
  for (std::size_t s = 0; s < held_out.size(); ++s) {
    Calibration calibration = calibrate(held_out[s], labels);
    if (s > 0) calibration.loss += kHeadStart / static_cast<double>(labels.size());
    if (calibration.loss < best.calibration.loss) best = {.index = s, .calibration = calibration};
  }
  return best;
}

/// With nothing to calibrate on: the inverse temperature that gives these scores a typical spread.
double typical_inverse_temperature(const Matrix& scores) {
  constexpr double kTypicalLogitSpread = 1.5;
  const double centred_norm = (scores.colwise() - scores.rowwise().mean()).norm();
  return kTypicalLogitSpread * std::sqrt(scores.size()) / std::max(centred_norm, 1e-12);
}

std::string describe_student(const StudentPool& pool, const TeacherInputs& inputs, const TeacherOutput& taught,
                             double penalty) {
  const TrainingSet& set = pool.prepared().set();
  std::string settings = fmt::format("ridge={} unlabelled={}", penalty, pool.unlabelled_count());
  if (inputs.twins && set.teacher) settings += fmt::format(" teacher={:.2f}", taught.guide_weights.network);
  if (inputs.twins && set.class_texts) settings += fmt::format(" names={:.2f}", taught.guide_weights.names);
  if (inputs.twins && set.has_real_pairs() && !set.paired->repeats_teacher)
    settings += fmt::format(" twins={:.2f}", taught.twin_weight);
  if (inputs.unpaired && !set.unpaired.empty()) settings += fmt::format(" source={:.2f}", taught.source_weight);
  return settings;
}

/// Whether a teacher network or the classes' names have labelled most of the pool, or all of some class. Their
/// guesses then say more about a student than the few true labels do.
bool guesses_outweigh_labels(const StudentPool& pool, const TeacherOutput& taught) {
  if (class_counts(pool.labels(), pool.classes()).minCoeff() == 0) return true;
  const Guide::Weights& weights = taught.guide_weights;
  return std::max(weights.network, weights.names) >= 0.5 && pool.unlabelled_count() > std::ssize(pool.labelled());
}

/// Chooses the penalty and the temperature by how well each member's guessed class is predicted from the others.
Fit train_on_guesses(const StudentPool& pool, const TeacherInputs& inputs, const TeacherOutput& taught,
                     const Vector& weights) {
  constexpr std::array kPenalties{1.0, 0.1, 0.3, 3.0, 10.0};  // The first is the default.
  std::vector<Model> models;
  std::vector<Matrix> left_out;
  for (const double penalty : kPenalties) {
    const Student student(pool, weights, penalty);
    models.push_back(student.model(taught));
    left_out.push_back(student.left_out_scores(taught));
  }

  const auto [best, calibration] = choose_student(left_out, row_argmax(taught.targets + taught.prior_scores));
  Fit fit{.model = std::move(models[best]), .settings = describe_student(pool, inputs, taught, kPenalties[best])};
  fit.model.inverse_temperature = calibration.inverse_temperature;
  return fit;
}

}  // namespace

Fit train_student(const PreparedSet& prepared, const TrainOptions& options, const TeacherInputs& inputs) {
  const StudentPool pool(prepared, inputs.unlabelled, options.seed);
  const PoolTeacher teacher(pool, inputs);
  const TeacherOutput taught = teacher.teach({});
  const Vector weights = class_balanced_weights(pool, taught);
  if (guesses_outweigh_labels(pool, taught)) return train_on_guesses(pool, inputs, taught, weights);

  const Folds folds = tuning_folds(prepared, options);
  if (folds.labels.empty()) {
    Fit fit{.model = Student(pool, weights, kStudentPenalties[0]).model(taught),
            .settings = describe_student(pool, inputs, taught, kStudentPenalties[0])};
    fit.model.inverse_temperature = typical_inverse_temperature(fit.model.scores(pool.features()));
    return fit;
  }

  std::vector<Student> students;
  students.reserve(kStudentPenalties.size());
  for (const double penalty : kStudentPenalties) students.emplace_back(pool, weights, penalty);
  const std::vector<Matrix> held_out = cross_validate_students(teacher, students, folds, pool.classes());
  const auto [best, calibration] = choose_student(held_out, folds.labels);

  Fit fit{.model = students[best].model(taught),
          .settings = describe_student(pool, inputs, taught, kStudentPenalties[best]),
          .validation = balanced_accuracy(held_out[best], folds.labels),
          .held_out = held_out[best]};
  fit.model.inverse_temperature = calibration.inverse_temperature;
  return fit;
}

// The three terms are the Gram matrix, the factorisations and the rounds of self-training.
double student_seconds(const ProblemSize& size) {
  constexpr double kSecondsPerOperation = 1e-10;
  const double pool = std::min<double>(size.labelled, StudentPool::kMostLabelled) +
                      std::min<double>(size.unlabelled, StudentPool::kMostUnlabelled);
  const double width = std::min(pool, size.width);
  return kSecondsPerOperation * pool * width * (size.width + 8 * width + 800 * size.classes);
}

}  // namespace lupi
