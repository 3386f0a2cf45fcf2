#include "learn/tuning.h"

#include "core/error.h"
#include "core/parallel.h"
#include "core/random.h"
#include "learn/calibration.h"
#include "learn/metrics.h"
#include "learn/splits.h"

namespace lupi {
namespace {

constexpr std::size_t kMostTuningSamples = 3000;
constexpr std::size_t kMostSettings = 100'000;

std::vector<Options> crossed(const std::vector<Options>& settings, const Option& option, const Strings& values) {
  if (settings.size() * values.size() > kMostSettings)
    fail<UsageError>("the grid is over the limit of {} settings", kMostSettings);
  std::vector<Options> result;
  for (const Options& setting : settings) {
    for (const std::string& value : values) result.emplace_back(setting).set(option, value);
  }
  return result;
}

Matrix coordinates(const Trainer& trainer, const Indices& rows) {
  if (trainer.twins == nullptr) return take(trainer.main->z(), rows);
  Matrix both(std::ssize(rows), trainer.main->z().cols() + trainer.twins->z().cols());
  both << take(trainer.main->z(), rows), take(trainer.twins->z(), rows);
  return both;
}

struct Candidate {
  std::size_t trainer = 0;
  Options setting;
  double merit = -HUGE_VAL;
  double accuracy = std::numeric_limits<double>::quiet_NaN();
  double inverse_temperature = 1;
  Matrix held_out{};
};

/// The trainer's settings, and the one that stands when nothing can be held out.
std::pair<std::vector<Options>, Options> settings_of(const Trainer& trainer, const Options& choices,
                                                     const OptionList& declared, const Grid& given) {
  std::vector<Options> settings{choices};
  Options fallback = choices;
  const auto cross = [&](const Option& option, const Strings& values) {
    settings = crossed(settings, option, values);
    fallback.set(option, values[values.size() / 2]);
  };
  for (const Option& option : declared) {
    const bool searched =
        std::ranges::any_of(trainer.grid, [&](const auto& axis) { return axis.first == option.name; });
    if (option.choices.empty() && !searched && given.contains(option.name)) cross(option, given.at(option.name));
  }
  for (const auto& [name, numbers] : trainer.grid) {
    Strings values;
    for (const double number : numbers) values.push_back(fmt::format("{:.3g}", number));
    cross(find_named(declared, name, "setting"), given.contains(name) ? given.at(name) : values);
  }
  return {settings, fallback};
}

void validate(const Trainer& trainer, const std::vector<Options>& settings, const Folds& folds, int classes,
              std::size_t number, Candidate& best) {
  const Indices& labels = folds.labels;
  std::vector<Matrix> scores(settings.size(), Matrix(labels.size(), classes));
  parallel_for(folds.all.size(), [&](std::size_t f) {
    const Fold& fold = folds.all[f];
    const ModelPath path = trainer.fit(fold.train, settings, false);
    const Matrix z = coordinates(trainer, fold.held_out);
    for (std::size_t s = 0; s < settings.size(); ++s)
      scores[s].middleRows(fold.first, z.rows()) = path.models[s].scores(z);
  });
  for (std::size_t s = 0; s < settings.size(); ++s) {
    const Calibration calibration = calibrate(scores[s], labels);
    const double accuracy = balanced_accuracy(scores[s], labels);
    const double merit = (space_of(settings[s]).literal ? 1e6 * accuracy : 0) - calibration.loss;
    if (merit > best.merit + 1e-6)
      best = {number, settings[s], merit, accuracy, calibration.inverse_temperature, scores[s]};
  }
}

Fit tune(PreparedSet& prepared, const TrainOptions& options, const OptionList& declared, const MakeTrainer& make) {
  std::vector<Options> all_choices{Options(declared)};
  for (const Option& option : declared) {
    if (!option.choices.empty() && options.grid.contains(option.name))
      all_choices = crossed(all_choices, option, options.grid.at(option.name));
  }
  const Folds folds = tuning_folds(prepared, options);
  std::vector<Trainer> trainers;
  Candidate best;
  for (const Options& choices : all_choices) {
    const Trainer& trainer = trainers.emplace_back(make(prepared, choices));
    const auto [settings, fallback] = settings_of(trainer, choices, declared, options.grid);
    if (trainers.size() == 1) best.setting = fallback;
    if (!folds.all.empty()) validate(trainer, settings, folds, prepared.classes(), trainers.size() - 1, best);
  }

  const Trainer& trainer = trainers[best.trainer];
  const ModelPath path = trainer.fit(all_indices(std::ssize(prepared.labels())), {best.setting}, true);
  const LinearModel& linear = path.models[0];
  const Index width = trainer.main->z().cols();
  Fit fit{trainer.main->lift({linear.weights.topRows(width), linear.bias}), "", best.accuracy, path.converged,
          best.held_out};
  if (trainer.twins != nullptr)
    trainer.twins->lift(linear.weights.bottomRows(linear.weights.rows() - width), true, fit.model);
  fit.model.inverse_temperature = best.inverse_temperature;
  for (const Option& option : declared) {
    if (best.setting.text(option.name) == option.fallback && !options.grid.contains(option.name))
      best.setting.clear(option.name);
  }
  fit.settings = best.setting.to_string(" ");
  return fit;
}

}  // namespace

Folds tuning_folds(const PreparedSet& prepared, const TrainOptions& options) {
  Random random(options.seed, 5);
  const Indices samples = sample_evenly(prepared.labels(), kMostTuningSamples, random);
  const Indices labels = take(prepared.labels(), samples);
  // With few labels, a fold holds one sample of every class, so that the rest stay balanced.
  const int count = std::min(static_cast<int>(class_counts(labels, prepared.classes()).maxCoeff()), options.folds);
  Folds folds;
  for (int repeat = 0; repeat < options.fold_repeats && count > 1; ++repeat) {
    for (const Indices& held_out : make_folds(labels, take(prepared.groups(), samples), count, random.bits())) {
      Fold& fold = folds.all.emplace_back(Indices(), take(samples, held_out), std::ssize(folds.labels));
      std::ranges::set_difference(samples, fold.held_out, std::back_inserter(fold.train));
      std::ranges::copy(take(labels, held_out), std::back_inserter(folds.labels));
    }
  }
  return folds;
}

Method tuned_method(Method method, MakeTrainer make) {
  method.options = method.options + space_options();
  method.train = [declared = method.options, make = std::move(make)](PreparedSet& prepared,
                                                                     const TrainOptions& options) {
    return tune(prepared, options, declared, make);
  };
  return method;
}

OptionList space_options() {
  return {Option::choice("kernel", kernel_names(), "The kernel on the features"),
          Option::choice("scale", {"standard", "literal"},
                         "literal leaves features as the papers do: not centred, and no roots")};
}

CoordinateOptions space_of(const Options& choices) {
  return {kernel_named(choices.text("kernel")), choices.text("scale") == "literal"};
}

Option cost_option(std::string name, std::string help) {
  return Option::number(std::move(name), "", 1e-12, 1e12, std::move(help));
}

}  // namespace lupi
