#include "extract/descriptors/network_options.h"

#include "core/error.h"
#include "models/family.h"

namespace lupi {
namespace {

void declare_precision(OptionTable& table, Precision& precision) {
  table.choice(precision, "precision", {"float32", "bf16", "fp16"}, "The type that the network runs in");
}

/// One number from `least` to 1, or one for each of red, green and blue, scaled to 0..255.
Preprocessing::Channels parse_channels(const std::string& name, const std::string& text, double least) {
  const Strings parts = split(text, '/');
  if (parts.size() != 1 && parts.size() != 3)
    fail<UsageError>("{} is '{}', but must be one number, or three as R/G/B", name, text);

  const Option number = Option::number(name, "", least, 1, "");
  Preprocessing::Channels values{};
  for (std::size_t channel = 0; channel < values.size(); ++channel) {
    const std::string checked = number.canonical(parts[channel % parts.size()]);
    values[channel] = 255 * static_cast<float>(to_number(checked).value_or(0));
  }
  return values;
}

void declare_channels(OptionTable& table, std::optional<ChannelOption>& member, const std::string& name,
                      double least, const std::string& help) {
  const auto parse = [&member, name, least](const std::string& text) {
    member = ChannelOption{.values = parse_channels(name, text, least), .spelling = text};
  };
  table.custom(Option::text(name, "", help), parse, [&member] { return member ? member->spelling : ""; });
}

}  // namespace

CheckpointOptions::CheckpointOptions(const Checkpoint& checkpoint)
    : feature_layers_(family_named(checkpoint.family).feature_layers),
      has_preprocessing_choice_(has_preprocessing_choice(checkpoint)) {
  if (!feature_layers_.empty()) layer = feature_layers_.front();
}

void CheckpointOptions::declare(OptionTable& table) {
  table.path(weights, "weights", "A safetensors file, in place of the published weights");
  if (!feature_layers_.empty()) table.choice(layer, "layer", feature_layers_, "The feature");
  if (has_preprocessing_choice_) {
    table.choice(preprocessing, "preprocessing", {"auto", "timm", "torchvision", "torchvision-v2"},
                 "With weights=FILE: whose resizing they were trained for");
  }
  declare_precision(table, precision);
}

void HubNetworkOptions::declare(OptionTable& table) {
  table.text(repository, "repo", "The repository, as OWNER/NAME");
  table.text(revision, "revision", "A commit, branch or tag. The commit is what is recorded");
  table.path(weights, "weights", "A safetensors file, in place of the repository's weights");
  declare_precision(table, precision);
}

void ExportedOptions::declare(OptionTable& table) {
  constexpr Bounds kResizeBounds{.least = 1, .most = 4096};
  constexpr double kLeastDeviation = 1e-6;  // Pixels are divided by it.

  table.path(weights, "weights", "A .pt2 file from torch.export.save");
  table.integer(resize, "resize", kResizeBounds,
                "The shorter side, before the centre is cut out at the network's size");
  table.choice(filter, "filter", {"bilinear", "bicubic"}, "Pillow's filter for that");
  declare_channels(table, mean, "mean", 0, "Subtracted from values of 0 to 1, as R/G/B");
  declare_channels(table, deviation, "std", kLeastDeviation, "What they are then divided by, as R/G/B");
  declare_precision(table, precision);
}

}  // namespace lupi
