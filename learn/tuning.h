#pragma once

#include <functional>

#include "core/option_table.h"
#include "learn/method.h"

namespace lupi {

struct Fold {
  SampleNumbers train{};
  SampleNumbers held_out{};
  Index first = 0;  ///< Where its held-out samples start among all folds'.
};

struct Folds {
  std::vector<Fold> all;
  ClassLabels labels;  ///< Of the held-out samples, fold after fold.
};

/// With more labelled samples than this, settings are chosen on a sample of them, which ranks settings as well.
inline constexpr std::size_t kMostTuningSamples = 3000;

/// The folds that every method tunes on. There are none if no class has a label to spare.
Folds tuning_folds(const PreparedSet& prepared, const TrainOptions& options);

/// A regularisation path: a linear model for each of a list of settings.
struct ModelPath {
  std::vector<LinearModel> models;
  bool converged = true;  ///< Whether every solver did.
};

/// The values that cross-validation tries for one numeric option, unless the user gives others. The middle one is
/// used when nothing can be held out.
struct SearchAxis {
  std::string option;
  std::vector<double> values;
};

/// Settings are listed with the last axis changing fastest, so that is the one to warm-start along.
using SearchGrid = std::vector<SearchAxis>;

enum class FitPurpose {
  validation,   ///< The models only rank the settings, so a solver may cut corners.
  final_model,  ///< There is one setting, and its model is kept.
};

/// A method that is linear in some coordinates, set up for one training set. `Settings` is its struct of options.
template <class Settings>
struct Trainer {
  const KernelCoordinates* main = nullptr;
  /// Only for methods that read twins at test time. A model's weights on these follow its weights on `main`.
  const KernelCoordinates* twins = nullptr;
  SearchGrid grid{};

  /// Fits some samples under each setting, in which every option of `grid` is set. Several threads may call it at
  /// once.
  std::function<ModelPath(const SampleNumbers&, const std::vector<Settings>&, FitPurpose)> fit{};
};

/// Sets up a trainer. In `choices`, only the options that are not numbers have their final values.
template <class Settings>
using MakeTrainer = Trainer<Settings> (*)(PreparedSet&, const CoordinateOptions&, const Settings& choices);

/// The range of an option that weighs a term of an objective: positive, and far from overflow when squared.
inline constexpr Bounds kCostBounds{.least = 1e-12, .most = 1e12};

namespace detail {

/// A Trainer as the search sees it, without the type of its settings.
struct UntypedTrainer {
  using FitPath = std::function<ModelPath(const SampleNumbers&, FitPurpose)>;

  const KernelCoordinates* main = nullptr;
  const KernelCoordinates* twins = nullptr;
  SearchGrid grid;
  /// Parses a list of settings, once for all the folds.
  std::function<FitPath(const std::vector<Options>&)> for_settings;
};

using MakeUntypedTrainer = std::function<UntypedTrainer(PreparedSet&, const CoordinateOptions&, const Options&)>;

Method with_search(Method method, MakeUntypedTrainer make);

/// parse_options for each of a list, with one table for all.
template <class Settings>
std::vector<Settings> parse_each(const std::vector<Options>& list, const Settings& defaults) {
  Settings current = defaults;
  OptionTable table;
  current.declare(table);

  std::vector<Settings> parsed;
  parsed.reserve(list.size());
  for (const Options& values : list) {
    current = defaults;
    table.parse(values);
    parsed.push_back(current);
  }
  return parsed;
}

template <class Settings>
UntypedTrainer without_type(Trainer<Settings> trainer, const Settings& defaults) {
  const auto for_settings = [fit = std::move(trainer.fit), defaults](const std::vector<Options>& list) {
    return [fit, settings = parse_each(list, defaults)](const SampleNumbers& samples, FitPurpose purpose) {
      return fit(samples, settings, purpose);
    };
  };
  return {
      .main = trainer.main, .twins = trainer.twins, .grid = std::move(trainer.grid), .for_settings = for_settings};
}

}  // namespace detail

/// Completes a method's entry. Its options are those that `Settings` declares, with the kernel and the scale, and
/// it trains by choosing among them in cross-validation. The choice goes by the calibrated held-out loss, which is
/// steadier than accuracy at few labels; or by accuracy, as in the papers, where the scale is literal.
template <class Settings>
Method tuned_method(Method method, MakeTrainer<Settings> make, const Settings& defaults = {}) {
  method.options = declared_options(defaults);
  return detail::with_search(
      std::move(method), [=](PreparedSet& prepared, const CoordinateOptions& coordinates, const Options& choices) {
        return detail::without_type(make(prepared, coordinates, parse_options(choices, defaults)), defaults);
      });
}

}  // namespace lupi
