#include "extract/descriptors/preprocessing_choice.h"

#include "core/matrix.h"
#include "core/safetensors.h"
#include "extract/extractor.h"

namespace lupi {
namespace {

// A ResNet starts with 64 filters of 3 x 7 x 7. The centre of the green one follows the red one and three rows.
constexpr Index kFirstFilters = 64;
constexpr Index kFirstFilterSize = 3L * 7 * 7;
constexpr Index kGreenCentre = 7 * 7 + 3 * 7 + 3;

/// Unrelated weights agree in half of their signs, give or take 0.08. Fine-tuning hardly changes the first layer.
constexpr float kLeastAgreement = 0.9F;

/// Published weights, known by the sign of the green centre of each of their first filters.
struct Lineage {
  std::string_view network;
  PreprocessingChoice publisher;
  std::string_view signs;
};

constexpr auto kLineages = std::to_array<Lineage>({
    {.network = "resnet18",
     .publisher = PreprocessingChoice::timm,
     .signs = "0110010001011110001010000110100010101101111100101000000101101101"},
    {.network = "resnet18",
     .publisher = PreprocessingChoice::torchvision,
     .signs = "0000110101110110011101001101011101100101000111001010100111010100"},
    {.network = "resnet50",
     .publisher = PreprocessingChoice::timm,
     .signs = "1110001010101000101111000101101100001010111011110001111001110101"},
    {.network = "resnet50",
     .publisher = PreprocessingChoice::torchvision,
     .signs = "0100101011011111001110001000101111101110111001101101001100001000"},
});

/// torchvision's default for this network, IMAGENET1K_V2, is not among the lineages.
constexpr std::string_view kHasUnlistedLineage = "resnet50";

template <class Scalar>
Eigen::ArrayXf green_centres(const SafetensorsFile& file, const std::string& name) {
  const std::vector<Scalar> values = file.values<Scalar>(name);
  if (std::ssize(values) != kFirstFilters * kFirstFilterSize) return {};
  return Eigen::ArrayXf::NullaryExpr(kFirstFilters, [&](Index filter) {
    return static_cast<float>(values[filter * kFirstFilterSize + kGreenCentre]);
  });
}

Eigen::ArrayXf first_filter_centres(const fs::path& weights) {
  const SafetensorsFile file(weights);
  const std::string name = "conv1.weight";
  const std::string& type = file.entry(name).type;
  if (type == "F16") return green_centres<Eigen::half>(file, name);
  if (type == "BF16") return green_centres<Eigen::bfloat16>(file, name);
  return type == "F64" ? green_centres<double>(file, name) : green_centres<float>(file, name);
}

/// None if the weights descend from none that are listed.
std::optional<PreprocessingChoice> publisher_of(std::string_view network, const fs::path& weights) {
  Eigen::ArrayXf centres;
  // A file that cannot be read is reported when the network is loaded.
  problem_of([&] { centres = first_filter_centres(weights); });

  for (const Lineage& lineage : kLineages) {
    if (lineage.network != network) continue;
    float agreeing = 0;
    for (Index i = 0; i < centres.size(); ++i) {
      if ((centres[i] > 0) == (lineage.signs[i] == '1')) agreeing += std::abs(centres[i]);
    }
    if (agreeing > kLeastAgreement * centres.abs().sum()) return lineage.publisher;
  }
  return std::nullopt;
}

}  // namespace

bool has_preprocessing_choice(const Checkpoint& checkpoint) {
  return std::ranges::count(kLineages, checkpoint.name, &Lineage::network) > 0;
}

std::optional<Preprocessing> choose_preprocessing(const Checkpoint& checkpoint, PreprocessingChoice choice,
                                                  const fs::path& own_weights) {
  constexpr int kTorchvisionResize = 256;
  constexpr int kTorchvisionV2Resize = 232;
  using enum PreprocessingChoice;

  if (choice == automatic && !own_weights.empty() && has_preprocessing_choice(checkpoint)) {
    const std::optional<PreprocessingChoice> publisher = publisher_of(checkpoint.name, own_weights);
    if (!publisher && checkpoint.name == kHasUnlistedLineage) return std::nullopt;
    choice = publisher.value_or(timm);
  }

  Preprocessing steps = checkpoint.preprocessing;
  if (choice == torchvision || choice == torchvision_v2) {
    steps.filter = Preprocessing::Filter::bilinear;
    steps.resize = choice == torchvision ? kTorchvisionResize : kTorchvisionV2Resize;
  }
  return steps;
}

}  // namespace lupi
