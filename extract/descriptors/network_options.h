#pragma once

#include "core/option_table.h"
#include "extract/descriptors/preprocessing_choice.h"
#include "models/network.h"

namespace lupi {

/// The options of a recipe that names a checkpoint.
class CheckpointOptions {
 public:
  /// The checkpoint decides whether `layer` and `preprocessing` are options.
  explicit CheckpointOptions(const Checkpoint& checkpoint);

  void declare(OptionTable& table);

  fs::path weights;  ///< Empty for the published ones.
  std::string layer;
  PreprocessingChoice preprocessing = PreprocessingChoice::automatic;
  Precision precision = Precision::float32;

 private:
  Strings feature_layers_;
  bool has_preprocessing_choice_;
};

/// The options of the recipe `hub`.
struct HubNetworkOptions {
  std::string repository;
  std::string revision = "main";  ///< A commit, once the recipe has been parsed.
  fs::path weights;               ///< Empty for the repository's.
  Precision precision = Precision::float32;

  void declare(OptionTable& table);
};

/// The value of an option such as `mean=0.485/0.456/0.406`.
struct ChannelOption {
  Preprocessing::Channels values{};
  std::string spelling;  ///< As it was given, for cache keys.
};

/// The options of the recipe `exported`. Those that start unset are required.
struct ExportedOptions {
  fs::path weights;
  std::optional<int> resize;
  Preprocessing::Filter filter = Preprocessing::Filter::bilinear;
  std::optional<ChannelOption> mean;
  std::optional<ChannelOption> deviation;
  Precision precision = Precision::float32;

  /// Parsing throws a UsageError if the mean or the deviation is malformed.
  void declare(OptionTable& table);
};

}  // namespace lupi
