#include "learn/tuning.h"

#include "core/error.h"
#include "core/parallel.h"
#include "core/random.h"
#include "learn/calibration.h"
#include "learn/metrics.h"
#include "learn/splits.h"

namespace lupi {
namespace {

using detail::UntypedTrainer;

/// The options that every tuned method has.
struct KernelChoices {
  enum class Scale { standard, literal };

  Kernel kernel = Kernel::linear;
  Scale scale = Scale::standard;

  void declare(OptionTable& table) {
    table.choice(kernel, "kernel", kernel_names(), "The kernel on the features");
    table.choice(scale, "scale", {"standard", "literal"},
                 "literal leaves features as the papers do: not centred, and no roots");
  }
};

CoordinateOptions coordinate_options(const Options& values) {
  const auto choices = parse_options<KernelChoices>(values);
  return {.kernel = choices.kernel, .literal = choices.scale == KernelChoices::Scale::literal};
}

/// Every setting with every one of an option's values.
std::vector<Options> crossed(const std::vector<Options>& settings, const Option& option, const Strings& values) {
  constexpr std::size_t kMostSettings = 100'000;  // Each keeps its held-out scores in memory.
  if (settings.size() * values.size() > kMostSettings)
    fail<UsageError>("the grid is over the limit of {} settings", kMostSettings);

  std::vector<Options> result;
  for (const Options& setting : settings) {
    for (const std::string& value : values) {
      result.push_back(setting);
      result.back().set(option, value);
    }
  }
  return result;
}

/// Every combination of the given values of the options that are not numbers. Each needs a trainer of its own.
std::vector<Options> choice_combinations(const OptionList& declared, const Grid& given) {
  std::vector<Options> combinations{Options(declared)};
  for (const Option& option : declared) {
    if (!option.choices.empty() && given.contains(option.name))
      combinations = crossed(combinations, option, given.at(option.name));
  }
  return combinations;
}

struct NumericSettings {
  std::vector<Options> all;
  Options middle;  ///< The one that is used when nothing can be held out.

  void cross(const Option& option, const Strings& values) {
    all = crossed(all, option, values);
    middle.set(option, values[values.size() / 2]);
  }
};

/// The settings to try under some choices. The user's values replace those of the trainer's own grid.
NumericSettings numeric_settings(const SearchGrid& own, const Options& choices, const OptionList& declared,
                                 const Grid& given) {
  NumericSettings settings{.all = {choices}, .middle = choices};
  for (const Option& option : declared) {
    const bool in_own_grid = std::ranges::find(own, option.name, &SearchAxis::option) != own.end();
    if (option.choices.empty() && !in_own_grid && given.contains(option.name))
      settings.cross(option, given.at(option.name));
  }

  for (const SearchAxis& axis : own) {
    // Three digits, so that the setting that is reported is short, and is exactly the one that was used.
    Strings values;
    for (const double number : axis.values) values.push_back(fmt::format("{:.3g}", number));
    const Option& option = find_named(declared, axis.option, "setting");
    settings.cross(option, given.contains(axis.option) ? given.at(axis.option) : values);
  }
  return settings;
}

/// The coordinates that a trainer's models apply to.
Matrix coordinates_of(const UntypedTrainer& trainer, const SampleNumbers& samples) {
  if (trainer.twins == nullptr) return take(trainer.main->z(), samples);
  Matrix both(std::ssize(samples), trainer.main->z().cols() + trainer.twins->z().cols());
  both << take(trainer.main->z(), samples), take(trainer.twins->z(), samples);
  return both;
}

/// Each setting's scores of the held-out samples, fold after fold.
std::vector<Matrix> cross_validate(const UntypedTrainer& trainer, const std::vector<Options>& settings,
                                   const Folds& folds, int classes) {
  const UntypedTrainer::FitPath fit_path = trainer.for_settings(settings);
  std::vector<Matrix> scores(settings.size(), Matrix(folds.labels.size(), classes));
  parallel_for(folds.all.size(), [&](std::size_t f) {
    const Fold& fold = folds.all[f];
    const ModelPath path = fit_path(fold.train, FitPurpose::validation);
    const Matrix z = coordinates_of(trainer, fold.held_out);
    for (std::size_t s = 0; s < settings.size(); ++s)
      scores[s].middleRows(fold.first, z.rows()) = path.models[s].scores(z);
  });
  return scores;
}

/// A setting, and how it did in cross-validation.
struct Candidate {
  std::size_t trainer = 0;
  Options setting{};
  double merit = -HUGE_VAL;
  double accuracy = std::numeric_limits<double>::quiet_NaN();
  double inverse_temperature = 1;
  Matrix held_out{};
};

/// Replaces `best` by any of one trainer's settings that did better.
void keep_best(std::size_t trainer, const std::vector<Options>& settings, const std::vector<Matrix>& scores,
               const ClassLabels& labels, bool by_accuracy, Candidate& best) {
  constexpr double kAccuracyWeight = 1e6;  // So large that the loss only breaks ties.
  constexpr double kLeastGain = 1e-6;      // Anything less is rounding, and the earlier setting stays.

  for (std::size_t s = 0; s < settings.size(); ++s) {
    const Calibration calibration = calibrate(scores[s], labels);
    const double accuracy = balanced_accuracy(scores[s], labels);
    const double merit = (by_accuracy ? kAccuracyWeight * accuracy : 0) - calibration.loss;
    if (merit > best.merit + kLeastGain) {
      best = {.trainer = trainer,
              .setting = settings[s],
              .merit = merit,
              .accuracy = accuracy,
              .inverse_temperature = calibration.inverse_temperature,
              .held_out = scores[s]};
    }
  }
}

/// A model in the trainer's coordinates, as one on raw features.
Model lifted_model(const UntypedTrainer& trainer, const LinearModel& linear) {
  const Index main_width = trainer.main->z().cols();
  Model model = trainer.main->lift({.weights = linear.weights.topRows(main_width), .bias = linear.bias});
  if (trainer.twins != nullptr)
    trainer.twins->lift(linear.weights.bottomRows(linear.weights.rows() - main_width), /*on_twin=*/true, model);
  return model;
}

/// The values that were searched or given, as key=value.
std::string describe_setting(Options setting, const OptionList& declared, const Grid& given) {
  for (const Option& option : declared) {
    if (setting.text(option.name) == option.fallback && !given.contains(option.name)) setting.clear(option.name);
  }
  return setting.to_string(" ");
}

Fit tune(PreparedSet& prepared, const TrainOptions& options, const OptionList& declared,
         const detail::MakeUntypedTrainer& make) {
  const Folds folds = tuning_folds(prepared, options);
  std::vector<UntypedTrainer> trainers;
  Candidate best;
  for (const Options& choices : choice_combinations(declared, options.grid)) {
    const CoordinateOptions coordinates = coordinate_options(choices);
    const std::size_t number = trainers.size();
    trainers.push_back(make(prepared, coordinates, choices));
    const NumericSettings settings = numeric_settings(trainers[number].grid, choices, declared, options.grid);
    if (number == 0) best.setting = settings.middle;
    if (folds.all.empty()) continue;

    const std::vector<Matrix> scores = cross_validate(trainers[number], settings.all, folds, prepared.classes());
    keep_best(number, settings.all, scores, folds.labels, /*by_accuracy=*/coordinates.literal, best);
  }

  const UntypedTrainer& trainer = trainers[best.trainer];
  const UntypedTrainer::FitPath fit_best = trainer.for_settings({best.setting});
  const ModelPath path = fit_best(all_indices(std::ssize(prepared.labels())), FitPurpose::final_model);
  Fit fit{.model = lifted_model(trainer, path.models[0]),
          .settings = describe_setting(best.setting, declared, options.grid),
          .validation = best.accuracy,
          .converged = path.converged,
          .held_out = best.held_out};
  fit.model.inverse_temperature = best.inverse_temperature;
  return fit;
}

}  // namespace

Folds tuning_folds(const PreparedSet& prepared, const TrainOptions& options) {
  constexpr std::uint64_t kFoldStream = 5;  // Keeps these draws apart from others with the same seed.
  Random random(options.seed, kFoldStream);
  const SampleNumbers samples = sample_evenly(prepared.labels(), kMostTuningSamples, random);
  const ClassLabels labels = take(prepared.labels(), samples);
  const GroupNumbers groups = take(prepared.groups(), samples);

  // With few labels, a fold holds one sample of every class, so that the rest stay balanced.
  const int count = std::min(static_cast<int>(class_counts(labels, prepared.classes()).maxCoeff()), options.folds);
  if (count < 2) return {};

  Folds folds;
  for (int repeat = 0; repeat < options.fold_repeats; ++repeat) {
    const std::uint64_t seed = random.bits();
    for (const Indices& held_out : make_folds(labels, groups, count, seed)) {
      Fold fold{.held_out = take(samples, held_out), .first = std::ssize(folds.labels)};
      std::ranges::set_difference(samples, fold.held_out, std::back_inserter(fold.train));
      folds.all.push_back(std::move(fold));
      std::ranges::copy(take(labels, held_out), std::back_inserter(folds.labels));
    }
  }
  return folds;
}

Method detail::with_search(Method method, MakeUntypedTrainer make) {
  method.options = method.options + declared_options<KernelChoices>();
  method.train = [declared = method.options, make = std::move(make)](PreparedSet& prepared,
                                                                     const TrainOptions& options) {
    return tune(prepared, options, declared, make);
  };
  return method;
}

}  // namespace lupi
