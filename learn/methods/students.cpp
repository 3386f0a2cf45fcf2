// The methods that learn from unlabelled samples: a teacher labels them, and a ridge student on the main view
// learns from all (generalised distillation, Lopez-Paz et al. 2016). They differ in what the teacher may read.

#include "core/error.h"
#include "core/parallel.h"
#include "core/random.h"
#include "learn/calibration.h"
#include "learn/methods/pseudo_labels.h"
#include "learn/methods/registry.h"
#include "learn/methods/transfer.h"
#include "learn/metrics.h"
#include "learn/splits.h"
#include "learn/tuning.h"

namespace lupi {
namespace {

constexpr std::size_t kMostPoolLabels = 4000;
constexpr std::size_t kMostPoolOthers = 4000;
constexpr double kLabelledWeight = 3;
constexpr double kTeacherPenalty = 1.5;
constexpr std::array kStudentPenalties{1.0, 0.1, 10.0};  // The default first.

struct Reading {
  bool twins = false;
  bool unpaired = false;
  bool unlabelled = true;
  double rho = 0.5;
};

/// What one teacher has made of the pool.
struct Teaching {
  Matrix targets;              ///< For every sample, less the prior's scores.
  std::optional<Model> prior;  ///< The transferred classifier, which the student corrects.
  Matrix prior_scores;
  double twin_weight = 0;
  double source_weight = 0;
};

/// The labelled samples and then the unlabelled ones, in each view.
class StudentPool {
 public:
  StudentPool(const PreparedSet& context, const Reading& reading, std::uint64_t seed)
      : context_(context), classes_(context.classes()) {
    const TrainingSet& set = context.set();
    Random random(seed, 11);
    samples_ = sample_evenly(context.labels(), kMostPoolLabels, random);
    Indices rows = take(context.labelled(), samples_);
    Indices others =
        random.sample(indices_where(std::ssize(set.labels),
                                    [&](int i) { return reading.unlabelled && set.labels[i] == kUnlabelled; }),
                      kMostPoolOthers);
    std::ranges::sort(others);
    rows.insert(rows.end(), others.begin(), others.end());
    labels_ = take(set.labels, rows);
    weights_ = (kLabelledWeight * balancing_weights(labels_, classes_)).unaryExpr([](double weight) {
      return weight > 0 ? weight : 1;
    });
    raw_ = set.main.rows(rows);
    main_ = std::make_unique<Space>(raw_, SpaceOptions());
    main_smoother_ = std::make_unique<Ridge>(main_->z(), weights_, kTeacherPenalty);

    if (reading.unpaired) transfer_ = std::make_unique<Transfer>(context, main_->map(), reading.rho);
    if (!reading.twins || !set.has_real_pairs()) return;
    const std::vector<Indices> twins = take(set.paired->twins_of, rows);
    paired_ = indices_where(std::ssize(rows), [&](int i) { return !twins[i].empty(); });
    if (std::ssize(paired_) <= 2L * classes_) return;
    twins_ = Space({mean_rows(set.paired->view.x, take(twins, paired_)), set.paired->view.layout}, {}).z();
    twin_smoother_ = std::make_unique<Ridge>(twins_, take(weights_, paired_), kTeacherPenalty);
  }

  Index unlabelled() const { return std::ssize(labels_) - std::ssize(samples_); }

  /// With the labels of some samples hidden. Any thread may call it.
  Teaching teach(const Indices& hidden) const {
    Indices labels = labels_;
    Indices visible;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      if (std::ranges::binary_search(hidden, samples_[i])) labels[i] = kUnlabelled;
      if (labels[i] != kUnlabelled) visible.push_back(samples_[i]);
    }
    auto [guess, evidence] = first_guess(main_->z(), labels);
    Teaching teaching{{}, {}, Matrix::Zero(guess.rows(), classes_)};
    if (const auto transferred = transfer_ ? transfer_->fit(visible) : std::nullopt) {
      teaching.prior = transferred->model;
      teaching.source_weight = transferred->weight;
      guess = teaching.prior_scores = transferred->model.scores(raw_.x);
    }
    std::vector<PoolView> views{{main_smoother_.get(), all_indices(guess.rows())}};
    if (twin_smoother_) teaching.twin_weight = add_twins(labels, evidence, guess, views);
    teaching.targets = pseudo_labels(views, labels, guess) - teaching.prior_scores;
    return teaching;
  }

  /// A student's fit, under which the classes weigh the same, however many samples the teacher gave to each.
  Ridge student(const Teaching& teaching, double penalty) const {
    const Matrix labels = teaching.targets + teaching.prior_scores;
    const Vector balance = labels * (labels.transpose() * weights_).cwiseInverse();
    return {main_->z(), weights_.cwiseProduct(balance / balance.mean()), penalty};
  }

  /// What a student that had not seen these samples would say of them. Those outside the pool are scored as new
  /// ones.
  Matrix held_out_scores(const Teaching& teaching, const Ridge& student, const Indices& samples) const {
    const Matrix inside = student.leave_one_out(teaching.targets) + teaching.prior_scores;
    Matrix scores =
        samples_.size() < context_.labels().size()
            ? model(teaching, student).scores(take(context_.set().main.x, take(context_.labelled(), samples)))
            : Matrix(samples.size(), classes_);
    for (Index i = 0; i < scores.rows(); ++i) {
      const auto found = std::ranges::lower_bound(samples_, samples[i]);
      if (found != samples_.end() && *found == samples[i]) scores.row(i) = inside.row(found - samples_.begin());
    }
    return scores;
  }

  Model model(const Teaching& teaching, const Ridge& student) const {
    Model result = main_->lift(student.fit(teaching.targets));
    if (teaching.prior) {  // Both terms have the same map.
      result.terms[0].weights += teaching.prior->terms[0].weights;
      result.bias += teaching.prior->bias;
    }
    return result;
  }

  const Features& raw() const { return raw_.x; }

 private:
  /// A ridge classifier's scores for every row, from the labelled ones, and the evidence that they are more than
  /// noise.
  std::pair<Matrix, double> first_guess(const Matrix& z, const Indices& labels) const {
    const Indices known = indices_where(std::ssize(labels), [&](int i) { return labels[i] != kUnlabelled; });
    const Matrix x = take(z, known);
    const Matrix targets = one_hot(take(labels, known), classes_);
    const Evidence evidence = linear_evidence(x, targets);
    return {Ridge(x, balancing_weights(take(labels, known), classes_), evidence.penalty).fit(targets).scores(z),
            evidence.log_ratio};
  }

  /// Mixes the twins into the first guess and the views, and returns their share.
  double add_twins(const Indices& labels, double main_evidence, Matrix& guess, std::vector<PoolView>& views) const {
    // Twins that cannot predict what the main view says of their samples are not about those samples.
    const Matrix own = take(guess, paired_);
    const double linked = column_correlations(own, twin_smoother_->leave_one_out(own)).mean() *
                          std::sqrt(own.rows() * (classes_ - 1));
    const Indices twin_labels = take(labels, paired_);
    double share = std::clamp((linked - 2) / 3, 0.0, 1.0) / 2;
    if (share > 0 && class_counts(twin_labels, classes_).minCoeff() > 0) {
      const auto [twin_guess, evidence] = first_guess(twins_, twin_labels);
      share *= 2 * (evidence + 1) / (evidence + main_evidence + 2);
      guess(paired_, Eigen::placeholders::all) =
          (1 - share) * standard_scores(own) + share * standard_scores(twin_guess);
      const Indices alone =
          indices_where(guess.rows(), [&](int i) { return !std::ranges::binary_search(paired_, i); });
      if (!alone.empty()) guess(alone, Eigen::placeholders::all) = standard_scores(take(guess, alone));
    }
    if (share > 0) views.push_back({twin_smoother_.get(), paired_, share / (1 - share)});
    return share;
  }

  const PreparedSet& context_;
  int classes_;
  Indices samples_;  ///< The labelled samples in the pool, ascending.
  Indices labels_;
  Vector weights_;
  FeatureMatrix raw_;
  std::unique_ptr<Space> main_;
  std::unique_ptr<Ridge> main_smoother_;
  std::unique_ptr<Transfer> transfer_;
  Indices paired_;
  Matrix twins_;
  std::unique_ptr<Ridge> twin_smoother_;
};

/// Scales a model and its held-out scores so that softmax(scores) is calibrated.
void absorb_sharpness(Fit& fit) {
  const double inverse_temperature = std::exchange(fit.model.inverse_temperature, 1);
  for (Model::Term& term : fit.model.terms) term.weights *= inverse_temperature;
  fit.model.bias *= inverse_temperature;
  fit.held_out *= inverse_temperature;
}

Fit train_student(const PreparedSet& context, const TrainOptions& options, const Reading& reading) {
  const StudentPool pool(context, reading, options.seed);
  const Folds folds = tuning_folds(context, options);
  const Teaching teaching = pool.teach({});
  std::vector<Ridge> students;
  for (const double penalty : kStudentPenalties) {
    if (students.empty() || !folds.labels.empty()) students.push_back(pool.student(teaching, penalty));
  }
  // The folds reuse these factorisations. Only their class weights have seen the hidden labels.
  std::vector<Matrix> held_out(students.size(), Matrix(folds.labels.size(), context.classes()));
  parallel_for(folds.all.size(), [&](std::size_t f) {
    const Fold& fold = folds.all[f];
    const Teaching blind = pool.teach(fold.held_out);
    for (std::size_t s = 0; s < students.size(); ++s) {
      held_out[s].middleRows(fold.first, std::ssize(fold.held_out)) =
          pool.held_out_scores(blind, students[s], fold.held_out);
    }
  });
  std::size_t best = 0;
  Calibration calibration{0, HUGE_VAL};
  for (std::size_t s = 0; s < students.size() && !folds.labels.empty(); ++s) {
    Calibration one = calibrate(held_out[s], folds.labels);
    one.loss += s > 0 ? 2 / static_cast<double>(folds.labels.size()) : 0;
    if (one.loss < calibration.loss) std::tie(best, calibration) = std::pair(s, one);
  }

  Fit fit{pool.model(teaching, students[best]),
          fmt::format("ridge={} unlabelled={}", kStudentPenalties[best], pool.unlabelled())};
  if (reading.twins && context.set().has_real_pairs())
    fit.settings += fmt::format(" twins={:.2f}", teaching.twin_weight);
  if (reading.unpaired && !context.set().unpaired.empty())
    fit.settings += fmt::format(" source={:.2f}", teaching.source_weight);
  if (folds.labels.empty()) {  // With nothing to calibrate on, a typical spread stands in.
    const Matrix scores = fit.model.scores(pool.raw());
    fit.model.inverse_temperature =
        1.5 * std::sqrt(scores.size()) / std::max((scores.colwise() - scores.rowwise().mean()).norm(), 1e-12);
    return fit;
  }
  fit.model.inverse_temperature = calibration.inverse_temperature;
  fit.held_out = held_out[best];
  fit.validation = balanced_accuracy(fit.held_out, folds.labels);
  return fit;
}

/// The student blended with the SVM. The SVM's share is its posterior mean under the held-out likelihood, which is
/// steadier than the best share when labels are few.
Fit train_auto(PreparedSet& context, const TrainOptions& options) {
  Fit fit = train_student(context, options, {.twins = true, .unpaired = true});
  if (fit.held_out.size() == 0) return fit;
  TrainOptions plain = options;
  plain.grid.clear();
  Fit svm = method_with(MethodRole::baseline).train(context, plain);
  absorb_sharpness(fit);
  absorb_sharpness(svm);

  const Indices labels = tuning_folds(context, options).labels;
  const double per_class = static_cast<double>(context.labels().size()) / context.classes();
  const double samples = static_cast<double>(labels.size()) / options.fold_repeats;
  const RowVector shares = RowVector::LinSpaced(9, 0, 1);
  const auto blend = [&](double share) -> Matrix { return share * svm.held_out + (1 - share) * fit.held_out; };
  // The prior leans to the student at few labels, and to the SVM at many.
  const Matrix log_posterior = shares.unaryExpr([&](double share) {
    return 2 * std::log(per_class / 10) * share - samples * calibrate(blend(share), labels).loss;
  });
  const double share = softmax_rows(log_posterior).row(0).dot(shares);

  fit.held_out = blend(share);
  fit.model.terms[0].weights *= 1 - share;
  svm.model.terms[0].weights *= share;
  fit.model = {{fit.model.terms[0], svm.model.terms[0]},
               share * svm.model.bias + (1 - share) * fit.model.bias,
               calibrate(fit.held_out, labels).inverse_temperature};
  fit.validation = balanced_accuracy(fit.held_out, labels);
  fit.settings += fmt::format(" svm={:.2f}", share);
  return fit;
}

Fit train_domain_transfer(const PreparedSet& context, const TrainOptions& options) {
  const auto single = [&](const std::string& key, const std::string& fallback) {
    const Strings values = options.grid.contains(key) ? options.grid.at(key) : Strings{fallback};
    if (values.size() > 1) fail<UsageError>("domain-transfer.{} takes one value", key);
    return values[0];
  };
  return train_student(context, options,
                       {.unpaired = true,
                        .unlabelled = single("self-train", "true") == "true",
                        .rho = to_number(single("rho", "0.5")).value_or(0)});
}

}  // namespace

std::vector<Method> student_methods() {
  const auto seconds = [](const ProblemSize& size) {
    const double pool = std::min(size.labelled, 4000.0) + std::min(size.unlabelled, 4000.0);
    const double width = std::min(pool, size.width);
    return 1e-10 * pool * width * (size.width + 8 * width + 800 * size.classes);
  };
  const auto student = [](Reading reading) {
    return
        [=](PreparedSet& context, const TrainOptions& options) { return train_student(context, options, reading); };
  };
  return {{"self-train",
           "Learns from the unlabelled items too, with no privileged view",
           {.uses_unlabelled = true},
           {},
           student({}),
           seconds},
          {"distill",
           "A teacher on both views labels the unlabelled pairs for a main-view student",
           {.privileged = PrivilegedUse::required, .pairs = true, .uses_unlabelled = true},
           {},
           student({.twins = true}),
           seconds},
          {"domain-transfer",
           "Shares weights with an unpaired source in the same feature space, then self-trains",
           {.privileged = PrivilegedUse::required, .unpaired_in_same_space = true, .uses_unlabelled = true},
           {Option::number("rho", "0.5", 0, 1e6, "The weight of each source's private part"),
            Option::choice("self-train", {"true", "false"}, "Whether to learn from the unlabelled items too")},
           train_domain_transfer,
           seconds},
          {"auto",
           "Blends distill, domain-transfer and svm, each as far as the training data supports it",
           {.privileged = PrivilegedUse::optional, .uses_unlabelled = true},
           {},
           train_auto,
           seconds,
           MethodRole::recommended}};
}

}  // namespace lupi
