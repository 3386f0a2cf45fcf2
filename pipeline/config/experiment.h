#pragma once

// What a run is asked to do, as typed values. option_list.h declares the flags that set them.

#include <map>

#include "learn/method.h"
#include "pipeline/config/source_spec.h"

namespace lupi {

/// Which items there are.
struct DataOptions {
  SourceSpec main;
  std::vector<SourceSpec> privileged;
  Recipe teacher;         ///< A network that sees the training items only.
  fs::path descriptions;  ///< Texts to read in place of the classes' names.
  fs::path test;          ///< A fixed test set.
  Strings classes;
  std::optional<int> random_classes;
  std::string label_pattern;
  std::string group_pattern;
  bool pair_within_class = false;
};

/// How items are divided for the evaluation.
struct TrialOptions {
  TaskKind tasks = TaskKind::multiclass;
  std::vector<int> train_per_class;  ///< Empty keeps every label. Several make a learning curve.
  std::optional<int> test_per_class;
  double test_fraction = 1.0 / 3;
  int repeats = 10;
  fs::path splits;  ///< A file of splits, in place of drawn ones.

  /// Whether labels are only for testing, also when the saved model is trained.
  bool hides_every_label() const { return train_per_class == std::vector{0}; }
};

/// What is trained, and how its settings are chosen.
struct MethodOptions {
  std::vector<const Method*> named;      ///< Empty asks for the default methods.
  std::map<std::string, Grid> settings;  ///< By method; kAllMethods applies to each method that has the key.
  std::map<std::string, fs::path> scores;
  bool controls = true;
  int folds = 5;
  int fold_repeats = 1;
  std::optional<int> privileged_per_class;

  /// The settings that apply to one method, checked.
  Grid grid_of(const Method& method) const;
};

inline constexpr const char* kAllMethods = "all";

enum class Metric { accuracy, average_precision };

const Strings& metric_names();

/// What goes into the saved model, and how it labels.
struct ModelOptions {
  double min_score = 0;
  bool embed_weights = false;
};

/// Everything that shapes results.
struct ExperimentConfig {
  DataOptions data;
  TrialOptions trials;
  MethodOptions methods;
  ModelOptions model;
  Metric metric = Metric::accuracy;
  int seed = 0;
  std::string protocol;
};

enum class Device { cpu, cuda };

const Strings& device_names();
inline const std::string& name_of(Device device) { return device_names()[static_cast<int>(device)]; }

/// The part of a stage's work that this process does. Every piece of work has a number.
struct WorkSlice {
  std::uint64_t index = 0;  ///< Of `count` parts, from 0.
  std::uint64_t count = 1;

  bool includes(std::uint64_t piece) const { return piece % count == index; }
};

/// Where and how the work is done. None of it changes a result, so none of it is in a cache key.
struct RunOptions {
  fs::path output;
  fs::path cache;
  fs::path export_file;
  bool force = false;
  std::optional<int> threads;
  Device device = Device::cpu;
  std::optional<WorkSlice> slice;
  bool strict = false;
  bool allow_alike = false;
};

/// All that flags and experiment files can say.
struct Experiment {
  ExperimentConfig config;
  RunOptions run;
  Strings notes;  ///< Choices made on the user's behalf.
};

}  // namespace lupi
